#include "tools/summary/explain/suggestions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "scenarios/plan/fabrics.h"
#include "scenarios/schema/value_parsers.h"
#include "scenarios/yaml/layers.h"
#include "scenarios/yaml/quantities.h"
#include "sim/base/input_error.h"
#include "tools/terminal/shell_words.h"

namespace fabricsim::tools {
namespace {

using scenarios::Value;
using Sets = std::vector<std::string>;

class SuggestionBuilder {
 public:
  SuggestionBuilder(const Value& scenario, const CauseSite& site)
      : scenario_{scenario}, site_{site}, job_{site.job ? fmt::format("jobs.{}.", *site.job) : ""} {
    std::string network = job_.empty() ? "" : text_at(job_ + "network");
    if (network.empty()) network = site.node.substr(0, site.node.find('/'));
    if (!network.empty() && has("networks." + network)) network_ = "networks." + network + ".";
  }

  std::vector<Suggestion> build() && {
    constexpr std::array kByKind{&SuggestionBuilder::remedy_oversubscription,
                                 &SuggestionBuilder::remedy_collisions,
                                 &SuggestionBuilder::remedy_incast,
                                 &SuggestionBuilder::remedy_pauses,
                                 &SuggestionBuilder::remedy_failure,
                                 &SuggestionBuilder::remedy_straggler,
                                 &SuggestionBuilder::remedy_loss,
                                 &SuggestionBuilder::remedy_deadlock,
                                 &SuggestionBuilder::remedy_throttling,
                                 &SuggestionBuilder::remedy_timeouts,
                                 &SuggestionBuilder::remedy_scale_up,
                                 &SuggestionBuilder::remedy_latency,
                                 &SuggestionBuilder::remedy_window,
                                 &SuggestionBuilder::remedy_placement,
                                 &SuggestionBuilder::remedy_unexplained};
    static_assert(kByKind.size() == sim::kCauseNames.size());
    (this->*kByKind[static_cast<std::size_t>(site_.kind)])();
    return std::move(suggestions_);
  }

 private:
  [[nodiscard]] bool has(const std::string& path) const { return scenario_.find(path) != nullptr; }
  [[nodiscard]] std::string text_at(const std::string& path) const {
    return has(path) ? scenario_.find(path)->text : "";
  }
  // setting() and set() take a key relative to the network in which the cause lies.
  [[nodiscard]] std::string setting(const std::string& key) const {
    return text_at(network_ + key);
  }
  [[nodiscard]] std::string set(std::string_view key, std::string_view value) const {
    return fmt::format("{}{}={}", network_, key, value);
  }
  // Returns whether the quantity is given and is not zero, whatever its unit.
  [[nodiscard]] bool is_positive(const std::string& path) const {
    return text_at(path).find_first_of("123456789") != std::string::npos;
  }
  [[nodiscard]] bool is_designed() const { return !has(network_ + "fabric.file"); }

  void offer(std::string what, Sets sets) {
    suggestions_.push_back({std::move(what), std::move(sets), needs_trial_});
  }
  // What is offered from here on is a long shot.
  void only_after_trial() { needs_trial_ = true; }
  void offer_change(std::string what, const std::string& key, const std::string& value) {
    if (setting(key) != value) offer(std::move(what), {set(key, value)});
  }

  // Returns whether the fabric can be built with `sets`. The traffic is left out, so that no trace
  // file is needed.
  [[nodiscard]] bool can_build(const Sets& sets) const {
    Value document = scenario_;
    for (const char* key : {"jobs", "flows", "failures"}) document.erase(key);
    // Nor is a profile's file, whose keys the scenario has.
    if (Value* const profiles = document.find("profile")) {
      std::erase_if(profiles->children,
                    [](const Value& name) { return name.text.find('.') != std::string::npos; });
    }
    try {
      for (const std::string& each : sets) apply(document, scenarios::parse_set_option(each));
      build_networks(read_scenario(std::move(document)));
    } catch (const InputError&) {
      return false;
    }
    return true;
  }

  void offer_hardware(const std::string& what, Sets sets) {
    if (!is_designed()) return;
    if (can_build(sets)) return offer(what, sets);
    sets.push_back(set("fabric.switch_ports", "32768"));
    if (can_build(sets)) offer(what + ", on larger switches", sets);
  }

  void offer_placement() {
    if (job_.empty()) return;
    Sets sets;
    if (text_at(job_ + "rank_order") == "shuffled") sets.push_back(job_ + "rank_order=topology");
    if (text_at(job_ + "placement") == "random") sets.push_back(job_ + "placement=packed");
    if (!sets.empty()) offer("Place the ranks so that fewer bytes leave their leaf", sets);
  }

  void offer_rails() {
    if (setting("fabric.wiring") == "tor" && has(job_ + "collective") && !job_.empty() &&
        setting("fabric.gpus_per_server") != "1") {
      offer_hardware("Wire the servers by rail", {set("fabric.wiring", "rail")});
    }
  }

  void offer_faster_links(const std::string& what, Sets sets = {}) {
    for (const std::string key :
         {"fabric.link.rate", "fabric.uplink.rate", "fabric.pod_link.rate"}) {
      if (!has(network_ + key)) continue;
      const Rate rate = scenarios::rate().read(*scenario_.find(network_ + key));
      sets.push_back(set(key, fmt::format("{}Gbps", 2 * rate.real() / 1e9)));
    }
    offer_hardware(what, sets);
  }

  // PXN keeps traffic between rails off the spines.
  void offer_pxn() {
    const bool crosses_rails =
        text_at(job_ + "collective") == "alltoall" || has(job_ + "file") || has(job_ + "pattern") ||
        job_.empty() || (has(job_ + "parallel.expert") && text_at(job_ + "parallel.expert") != "1");
    const bool is_on =
        setting("fabric.pxn") == "true" || (setting("fabric.pxn") == "nccl" && has(job_ + "steps"));
    if (crosses_rails && !is_on && setting("fabric.wiring") == "rail" &&
        text_at(job_ + "group") != "same-rank" && setting("fabric.gpus_per_server") != "1") {
      offer("Change rails over NVLink (PXN), and not through the spines",
            {set("fabric.pxn", "true")});
    }
  }

  void remedy_oversubscription() {
    if (site_.tier == 0) return offer_faster_links("Double the links that the traffic shares");
    if (has(job_ + "steps")) offer_pxn();
    offer_hardware(
        "Add uplinks until the ratio is 1:1",
        {set(site_.tier == 1 ? "fabric.oversubscription" : "fabric.pod_oversubscription", "1")});
    offer_placement();
    only_after_trial();
    if (!has(job_ + "steps")) offer_pxn();
    offer_rails();
  }

  void remedy_collisions() {
    if (has(job_ + "steps")) offer_pxn();
    offer_change("Spray each queue pair's packets over all paths", "routing", "spray");
    offer_placement();
    only_after_trial();
    offer_change("Pin the queue pairs to evenly chosen paths", "routing", "static");
    offer_change("Let switches steer by their queues", "routing", "adaptive");
    if (setting("routing") == "ecmp" && setting("transport.queue_pairs").size() == 1) {
      offer("Give the hash more queue pairs to spread",
            {set("transport.queue_pairs", "16"), set("nccl.split", "true")});
    }
    if (!has(job_ + "steps")) offer_pxn();
    offer_rails();
  }

  void offer_all_storage() {
    const Value* const used = scenario_.find(job_ + "storage");
    const Value* const all = scenario_.find(network_ + "fabric.storage.servers");
    if (job_.empty() || used == nullptr || all == nullptr) return;
    std::vector<std::int64_t> servers(scenarios::integer(0, topology::kMaxNicLinks).read(*all));
    if (servers.size() <= used->as_items().size()) return;
    std::iota(servers.begin(), servers.end(), 0);
    offer("Spread the data over all storage servers",
          {fmt::format("{}storage=[{}]", job_, fmt::join(servers, ","))});
  }
  void remedy_incast() {
    const std::string pattern = text_at(job_ + "pattern");
    if (pattern == "storage-read" || pattern == "checkpoint") offer_all_storage();
    offer_faster_links("The receiver's link is the limit, so double the links' rate");
  }

  // PFC pauses each priority separately, so a victim escapes by moving to another one.
  void offer_own_priority() {
    constexpr std::size_t kMaxFlowsMoved = 8;
    std::vector<std::string> moved;
    if (!job_.empty() && (has("jobs.1") || has("flows.0"))) moved.push_back(job_);
    for (std::size_t each = 0; job_.empty() && has(fmt::format("flows.{}", each)); ++each) {
      const std::string flow = fmt::format("flows.{}.", each);
      if (site_.victims.contains({text_at(flow + "src"), text_at(flow + "dst")})) {
        moved.push_back(flow);
      }
    }
    if (moved.empty() || moved.size() > kMaxFlowsMoved) return;
    for (std::string& key : moved) {
      key += text_at(key + "priority") == "5" ? "priority=6" : "priority=5";
    }
    offer("Give the victim a priority of its own", moved);
  }

  void remedy_pauses() {
    offer_own_priority();
    if (!suggestions_.empty()) only_after_trial();
    if (setting("transport.congestion_control") == "none") {
      offer("Slow the senders of the congestion before it spreads",
            {set("transport.congestion_control", "hpcc")});
      only_after_trial();
      offer("Slow those senders with the scheme of today's NICs",
            {set("transport.congestion_control", "dcqcn")});
    }
    only_after_trial();
    if (setting("switch.flow_control") == "pfc" && has(network_ + "switch.pfc.xoff")) {
      offer("Let a queue use the shared buffer before it pauses", {set("switch.pfc.alpha", "1")});
    }
    offer("Drop and resend in place of pausing",
          {set("switch.flow_control", "none"), set("transport.recovery", "selective")});
  }

  void remedy_failure() {
    if (has("failures.0")) offer("Repair it", {"failures=[]"});
    only_after_trial();
    if (setting("routing") != "spray" && site_.tier > 0) {
      offer_change("Let switches steer by their queues", "routing", "adaptive");
    }
  }

  void remedy_straggler() {
    Sets sets;
    if (is_positive(job_ + "straggler.delay")) sets.push_back(job_ + "straggler.delay=0us");
    if (has(job_ + "straggler.factor") && text_at(job_ + "straggler.factor") != "1") {
      sets.push_back(job_ + "straggler.factor=1");
    }
    if (is_positive(job_ + "jitter")) sets.push_back(job_ + "jitter=0us");
    if (!sets.empty()) offer("No fabric helps; make the ranks compute alike", sets);
  }

  void remedy_loss() {
    Sets repairs;
    if (is_positive(network_ + "fabric.link.loss")) repairs.push_back(set("fabric.link.loss", "0"));
    for (std::size_t each = 0; has(fmt::format("failures.{}", each)); ++each) {
      const std::string key = fmt::format("failures.{}.loss", each);
      if (is_positive(key)) repairs.push_back(key + "=0");
    }
    if (!repairs.empty()) offer("Replace the links that corrupt packets", repairs);
    if (setting("switch.flow_control") == "none") {
      offer("Make the fabric lossless", {set("switch.flow_control", "pfc")});
    } else if (has(network_ + "switch.pfc.headroom")) {
      offer("Give each port the headroom that its link needs",
            {set("switch.pfc.headroom_rule", "worst-case")});
    }
    if (!suggestions_.empty()) only_after_trial();
    const bool sprays = setting("routing") == "spray" || setting("routing") == "adaptive";
    if (!sprays || has(network_ + "transport.recovery")) {
      offer_change("Resend only what was lost", "transport.recovery", "selective");
    }
  }

  void remedy_deadlock() {
    if (setting("switch.flow_control") == "pfc") {
      offer("Let a watchdog break the cycle", {set("switch.pfc.watchdog", "200us")});
    }
    if (has("failures.0")) offer("Repair the links that force routes down and up", {"failures=[]"});
  }

  void remedy_throttling() {
    if (setting("transport.congestion_control") == "hpcc" &&
        setting("transport.hpcc.target") != "95%") {
      offer("Let HPCC fill the links", {set("transport.hpcc.target", "95%")});
    }
    if (setting("switch.flow_control") != "none") {
      offer("Leave congestion to flow control", {set("transport.congestion_control", "none")});
    } else {
      offer("Leave congestion to PFC",
            {set("transport.congestion_control", "none"), set("switch.flow_control", "pfc")});
    }
    only_after_trial();
    for (const std::string scheme : {"dcqcn", "hpcc", "nscc"}) {
      offer_change("Use another congestion control: " + scheme, "transport.congestion_control",
                   scheme);
    }
  }

  void remedy_timeouts() {
    remedy_loss();
    needs_trial_ = false;
    offer("Resend sooner", {set("transport.first_timeout", "100us")});
  }

  void remedy_scale_up() {
    const Rate rate = scenarios::rate().read(*scenario_.find(network_ + "fabric.scale_up.rate"));
    offer(
        "The jobs share their GPUs' links, so give them servers of their own, or double those "
        "links",
        {set("fabric.scale_up.rate", fmt::format("{}Gbps", 2 * rate.real() / 1e9))});
  }

  void offer_shorter_cables() {
    constexpr Time kLongCable = 2_us;
    Sets sets;
    for (const std::string link : {"fabric.link.", "fabric.uplink.", "fabric.pod_link."}) {
      const Value* const latency = scenario_.find(network_ + link + "latency");
      const Value* const length = scenario_.find(network_ + link + "length");
      if ((latency != nullptr && scenarios::parse_time(latency->text) > kLongCable) ||
          (length != nullptr && scenarios::parse_cable(length->text) > kLongCable)) {
        sets.push_back(set(link + "latency", "1us"));
      }
    }
    if (!sets.empty()) offer_hardware("Shorten the long cables to 200 m", sets);
  }

  void offer_other_algorithms() {
    if (job_.empty() || !has(job_ + "algorithm")) return;
    if (text_at(job_ + "algorithm") != "auto") {
      offer("Let NCCL choose the algorithm and the protocol",
            {job_ + "algorithm=auto", job_ + "protocol=auto"});
    }
    if (text_at(job_ + "collective") != "allreduce") return;
    for (const std::string algorithm : {"ring", "tree"}) {
      if (text_at(job_ + "algorithm") != algorithm) {
        offer("Use a " + algorithm, {job_ + "algorithm=" + algorithm, job_ + "protocol=auto"});
      }
    }
  }

  void remedy_latency() {
    offer_shorter_cables();
    only_after_trial();
    offer_other_algorithms();
  }

  void remedy_window() {
    if (has(network_ + "switch.credits") && setting("switch.flow_control") == "credits") {
      const Bytes credits = scenarios::parse_bytes(setting("switch.credits"));
      offer("Give each port more credits",
            {set("switch.credits", fmt::format("{}B", std::max(credits * 8, 128_KiB).count()))});
    }
    if (!suggestions_.empty()) only_after_trial();
    const Bytes buffer = std::min(scenarios::parse_bytes(setting("nccl.buffer")) * 8, 1024_MiB);
    const std::string larger = set("nccl.buffer", fmt::format("{}B", buffer.count()));
    if (!site_.has_fixed_buffers) {
      offer("Give each connection a larger buffer (NCCL_BUFFSIZE)", {larger});
    }
    offer_shorter_cables();
    only_after_trial();
    if (site_.has_fixed_buffers) {
      offer("Use the protocol Simple, with a larger buffer", {job_ + "protocol=simple", larger});
    }
  }

  void remedy_placement() {
    Sets sets{job_ + "placement=packed", job_ + "rank_order=topology"};
    // Without its list, the job would take every server.
    if (const Value* listed = scenario_.find(job_ + "placement");
        listed != nullptr && listed->kind == Value::Kind::list) {
      sets.push_back(fmt::format("{}servers={}", job_, listed->children.size()));
    }
    offer("Keep each group within one scale-up domain", sets);
  }

  void remedy_unexplained() {
    only_after_trial();
    offer_pxn();
    offer_other_algorithms();
  }

  const Value& scenario_;
  const CauseSite& site_;
  // These two are key prefixes, such as "jobs.0.". Each ends with a dot or is empty.
  std::string job_;
  std::string network_;
  bool needs_trial_ = false;
  std::vector<Suggestion> suggestions_;
};

}  // namespace

std::string Suggestion::options() const {
  std::vector<std::string> words;
  words.reserve(sets.size());
  for (const std::string& each : sets) words.push_back("--set " + shell_word(each));
  return fmt::format("{}", fmt::join(words, " "));
}

std::string Explanation::command_for(const Suggestion& suggestion) const {
  return fmt::format("fabricsim run {} {}", shell_word(file), suggestion.options());
}

std::vector<Suggestion> suggest(const Value& scenario, const CauseSite& site) {
  return SuggestionBuilder{scenario, site}.build();
}

}  // namespace fabricsim::tools
