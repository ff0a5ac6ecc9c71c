#include "tools/summary/explain/suggestions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "scenarios/plan/fabrics.h"
#include "scenarios/schema/value_parsers.h"
#include "scenarios/yaml/layers.h"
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
                                 &SuggestionBuilder::remedy_deadlock};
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
    suggestions_.push_back({std::move(what), std::move(sets)});
  }
  void offer_change(std::string what, const std::string& key, const std::string& value) {
    if (setting(key) != value) offer(std::move(what), {set(key, value)});
  }

  // Returns whether the fabric can be built with `sets`. The traffic is left out, so that no trace
  // file is needed.
  [[nodiscard]] bool can_build(const Sets& sets) const {
    Value document = scenario_;
    for (const char* key : {"jobs", "flows", "failures"}) document.erase(key);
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

  void remedy_oversubscription() {
    if (site_.tier == 0) return offer_faster_links("Double the links that the jobs share");
    offer_hardware(
        "Add uplinks until the ratio is 1:1",
        {set(site_.tier == 1 ? "fabric.oversubscription" : "fabric.pod_oversubscription", "1")});
    offer_placement();
    offer_rails();
  }

  void remedy_collisions() {
    offer_change("Spray each queue pair's packets over all paths", "routing", "spray");
    offer_change("Pin the queue pairs to evenly chosen paths", "routing", "static");
    if (setting("routing") == "ecmp" && setting("transport.queue_pairs").size() == 1) {
      offer("Give the hash more queue pairs to spread",
            {set("transport.queue_pairs", "16"), set("nccl.split", "true")});
    }
    offer_placement();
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
    // After a burst of marks, DCQCN takes milliseconds to fill a link again.
    if (setting("transport.congestion_control").starts_with("dcqcn") &&
        setting("switch.flow_control") != "none") {
      offer_faster_links("Double the links' rate, and leave the burst to flow control",
                         {set("transport.congestion_control", "none")});
    }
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
    if (setting("transport.congestion_control") == "none") {
      offer("Slow the senders of the congestion before it spreads",
            {set("transport.congestion_control", "hpcc")});
      offer("Slow those senders with the scheme of today's NICs",
            {set("transport.congestion_control", "dcqcn")});
    }
    if (setting("switch.flow_control") == "pfc" && has(network_ + "switch.pfc.xoff")) {
      offer("Let a queue use the shared buffer before it pauses", {set("switch.pfc.alpha", "1")});
    }
    offer("Drop and resend in place of pausing",
          {set("switch.flow_control", "none"), set("transport.recovery", "selective")});
  }

  void remedy_failure() {
    if (has("failures.0")) offer("Repair it", {"failures=[]"});
    if (setting("routing") != "spray") {
      offer_change("Let switches steer by their queues", "routing", "adaptive");
    }
  }

  void remedy_straggler() {
    Sets sets;
    if (is_positive(job_ + "straggler.delay")) sets.push_back(job_ + "straggler.delay=0us");
    if (text_at(job_ + "straggler.factor") != "1") sets.push_back(job_ + "straggler.factor=1");
    if (is_positive(job_ + "jitter")) sets.push_back(job_ + "jitter=0us");
    offer("No fabric helps; make the ranks compute alike", sets);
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

  const Value& scenario_;
  const CauseSite& site_;
  // These two are key prefixes, such as "jobs.0.". Each ends with a dot or is empty.
  std::string job_;
  std::string network_;
  std::vector<Suggestion> suggestions_;
};

}  // namespace

std::string Suggestion::options() const {
  std::vector<std::string> words;
  words.reserve(sets.size());
  for (const std::string& each : sets) words.push_back("--set " + shell_word(each));
  return fmt::format("{}", fmt::join(words, " "));
}

std::vector<Suggestion> suggest(const Value& scenario, const CauseSite& site) {
  return SuggestionBuilder{scenario, site}.build();
}

}  // namespace fabricsim::tools
