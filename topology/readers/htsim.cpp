// Reads an htsim .topo file, which gives the parameters of a fat tree and not its cables.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/format.h"
#include "topology/readers/formats.h"
#include "topology/readers/values.h"

namespace fabricsim::topology::readers {
namespace {

constexpr std::string_view kHeaderKeys = "Nodes Tiers Podsize";
constexpr std::string_view kTierKeys =
    "Downlink_speed_Gbps Downlink_Latency_ns Radix_Down Radix_Up Switch_Latency_ns Oversubscribed "
    "Bundle Queue_Up Queue_Down";

// The keys and values of the file's header, or of one tier's block.
class Section {
 public:
  struct Value {
    std::string_view text;
    FileLocation place;
  };

  Section(std::string_view keys, FileLocation place) : keys_{keys}, place_{place} {}

  void set(std::string_view key, Value value) {
    if (!is_among(lower_case(key), lower_case(keys_))) {
      value.place.refuse(
          fmt::format("unknown key {}; valid keys here: {} Tier", excerpt(key), keys_));
    }
    const auto [entry, is_new] = values_.try_emplace(lower_case(key), value);
    if (!is_new) {
      value.place.refuse(
          fmt::format("{} is already set on line {}", key, entry->second.place.line));
    }
  }

  [[nodiscard]] const FileLocation& place() const { return place_; }
  [[nodiscard]] bool has(std::string_view key) const { return values_.contains(lower_case(key)); }
  [[nodiscard]] const Value& at(std::string_view key) const {
    if (!has(key)) place_.refuse(fmt::format("{} is missing", key));
    return values_.at(lower_case(key));
  }
  [[nodiscard]] std::int64_t count(std::string_view key, std::int64_t least,
                                   std::int64_t most) const {
    return parse_count(at(key).text, key, least, most, at(key).place);
  }

 private:
  std::string_view keys_;
  FileLocation place_;
  std::map<std::string, Value> values_;
};

struct Tier {
  const Section* section;
  std::int64_t down;
  std::int64_t up;
  std::int64_t bundle;  // Parallel links to each switch below.
  LinkSpec downlink;
};

class HtsimReader {
 public:
  explicit HtsimReader(const TextFile& file) : header_{kHeaderKeys, file.whole()} {
    Section* section = &header_;
    for (Lines lines{file}; lines.next();) {
      const std::vector<std::string_view> words = lines.words();
      const FileLocation& place = lines.place();
      if (words.size() != 2) {
        place.refuse(fmt::format("expected a key and a number, not {}", excerpt(lines.text())));
      }
      if (lower_case(words[0]) != "tier") {
        section->set(words[0], {words[1], place});
        continue;
      }
      const std::int64_t tier =
          parse_count(words[1], "Tier", 0, header_.count("Tiers", 2, 3) - 1, place);
      const auto [entry, is_new] = blocks_.try_emplace(tier, kTierKeys, place);
      if (!is_new) place.refuse(fmt::format("Tier {} comes twice", tier));
      section = &entry->second;
    }
  }

  Inventory read() {
    read_tiers();
    read_switch_latency();
    build_tree();
    note_ratios();
    inventory_.notes.add("htsim gives a host one NIC, so each host is a server with one GPU");
    return std::move(inventory_);
  }

 private:
  void read_tiers() {
    const std::int64_t count = header_.count("Tiers", 2, 3);
    for (std::int64_t tier = 0; tier < count; ++tier) {
      if (!blocks_.contains(tier)) {
        header_.at("Tiers").place.refuse(fmt::format("there is no block 'Tier {}'", tier));
      }
      const Section& block = blocks_.at(tier);
      const Section::Value& speed = block.at("Downlink_speed_Gbps");
      const Section::Value& latency = block.at("Downlink_Latency_ns");
      const bool is_top = tier == count - 1;
      tiers_.push_back({.section = &block,
                        .down = block.count("Radix_Down", 1, sim::kMaxPorts),
                        .up = is_top ? 0 : block.count("Radix_Up", 1, sim::kMaxPorts),
                        .bundle = block.has("Bundle")
                                      ? block.count("Bundle", 1, tier == 0 ? 1 : sim::kMaxPorts)
                                      : 1,
                        .downlink = {parse_rate(speed.text, "Gbps", speed.place),
                                     parse_latency(latency.text, "ns", latency.place)}});
      if (is_top && block.has("Radix_Up")) {
        inventory_.notes.add("the top tier's Radix_Up is not used");
      }
      if (block.has("Queue_Up") || block.has("Queue_Down")) {
        inventory_.notes.add(
            "Queue_Up and Queue_Down are not used; switch.buffer sizes the buffers");
      }
    }
  }

  static std::int64_t divide(std::int64_t whole, std::string_view whole_name, std::int64_t part,
                             const Section& section, std::string_view key) {
    if (whole % part == 0) return whole / part;
    section.at(key).place.refuse(
        fmt::format("{} ({}) must divide {} ({})", key, part, whole_name, whole));
  }

  static void check_radix(const Tier& tier, std::int64_t below, std::string_view what) {
    if (tier.down == below * tier.bundle) return;
    tier.section->at("Radix_Down")
        .place.refuse(fmt::format("Radix_Down is {}, but {} {} x Bundle {} need {}", tier.down,
                                  below, what, tier.bundle, below * tier.bundle));
  }

  void build_tree() {
    const bool has_cores = tiers_.size() == 3;
    const Tier& tor = tiers_[0];
    const Tier& agg = tiers_[1];
    const std::int64_t hosts = header_.count("Nodes", 1, kMaxNicLinks);
    const std::int64_t pod_size = has_cores || header_.has("Podsize")
                                      ? header_.count("Podsize", has_cores ? 1 : hosts, hosts)
                                      : hosts;
    const std::int64_t pods = divide(hosts, "Nodes", pod_size, header_, "Podsize");
    const std::int64_t pod_tors = divide(pod_size, "Podsize", tor.down, *tor.section, "Radix_Down");
    const std::int64_t pod_aggs =
        divide(tor.up, "Radix_Up below", agg.bundle, *agg.section, "Bundle");
    check_radix(agg, pod_tors, "ToRs in a pod");
    const Tier& top = tiers_.back();
    const std::int64_t agg_cores =
        divide(agg.up, "Radix_Up below", top.bundle, *top.section, "Bundle");
    if (has_cores) check_radix(top, pods, "pods");

    const std::int64_t tors = pods * pod_tors;
    const std::int64_t aggs = pods * pod_aggs;
    const std::int64_t cores = pod_aggs * agg_cores;
    check_limit(tors + aggs + cores, sim::kMaxSwitches, "switches", header_.place());
    check_limit(hosts + (tors * tor.up) + (aggs * agg.up), kMaxCables, "cables", header_.place());

    add_devices("host", hosts, kServerTier);
    const std::int64_t first_tor = add_devices("tor", tors, kLeafTier);
    const std::int64_t first_agg = add_devices("agg", aggs, kSpineTier);
    const std::int64_t first_core = add_devices("core", cores, kSuperSpineTier);
    for (std::int64_t host = 0; host < hosts; ++host) {
      connect(host, first_tor + (host / tor.down), tor);
    }
    for (std::int64_t id = 0; id < aggs; ++id) {
      for (std::int64_t i = 0; i < pod_tors; ++i) {
        connect(first_tor + (id / pod_aggs * pod_tors) + i, first_agg + id, agg);
      }
      for (std::int64_t i = 0; i < agg_cores; ++i) {
        connect(first_agg + id, first_core + (id % pod_aggs) + (pod_aggs * i), top);
      }
    }
  }

  // Adds `count` devices, and returns the id of the first.
  std::int64_t add_devices(std::string_view name, std::int64_t count, int tier) {
    const std::int64_t first = std::ssize(inventory_.devices);
    for (std::int64_t i = 0; i < count; ++i) {
      DeviceRecord record{.name = fmt::format("{}{}", name, i), .role = Role::server, .tier = tier};
      if (tier != kServerTier) {
        record.role = Role::network_switch;
        record.radix = tiers_[tier - 1].down + tiers_[tier - 1].up;
      }
      inventory_.add_device(std::move(record), header_.place());
    }
    return first;
  }

  void connect(std::int64_t lower, std::int64_t upper, const Tier& tier) {
    for (std::int64_t i = 0; i < tier.bundle; ++i) {
      inventory_.add_cable({.ends = {CableEnd{.device = static_cast<DeviceId>(lower), .nic = 0},
                                     CableEnd{.device = static_cast<DeviceId>(upper)}},
                            .rate = tier.downlink.rate,
                            .latency = tier.downlink.latency,
                            .place = tier.section->place()});
    }
  }

  void read_switch_latency() {
    constexpr std::string_view kKey = "Switch_Latency_ns";
    if (std::ranges::none_of(tiers_, [&](const Tier& tier) { return tier.section->has(kKey); })) {
      inventory_.notes.add(
          "no Switch_Latency_ns is given: switch.latency applies, where htsim takes 0");
      return;
    }
    const auto latency_of = [&](const Tier& tier) {
      return tier.section->has(kKey) ? 1_ns * tier.section->count(kKey, 0, 1'000'000'000) : Time{};
    };
    const Time least = latency_of(std::ranges::min(tiers_, {}, latency_of));
    inventory_.switch_latency = least;
    // A packet crosses two cables of each switch, so each takes half of what that switch adds.
    Time below;
    for (Tier& tier : tiers_) {
      const Time extra = latency_of(tier) - least;
      tier.downlink.latency += (below + extra) / 2;
      below = extra;
      if (extra == Time{}) continue;
      inventory_.notes.add(
          fmt::format("Switch_Latency_ns differs between tiers; every switch gets {}, and the rest "
                      "is added to its cables",
                      readable(least)));
    }
  }

  void note_ratios() {
    constexpr std::string_view kKey = "Oversubscribed";
    for (std::size_t id = 0; id < tiers_.size(); ++id) {
      const Tier& tier = tiers_[id];
      if (!tier.section->has(kKey)) continue;
      const auto stated = static_cast<double>(tier.section->count(kKey, 1, sim::kMaxPorts));
      const double wired = tier.up == 0 ? 1
                                        : (tier.downlink.rate * tier.down).real() /
                                              (tiers_[id + 1].downlink.rate * tier.up).real();
      if (std::abs(stated - wired) < 1e-9) continue;
      inventory_.notes.add(fmt::format(
          "tier {} says Oversubscribed {}, but its radices and speeds, which are used, give {:.4g}",
          id, stated, wired));
    }
  }

  Section header_;
  std::map<std::int64_t, Section> blocks_;
  std::vector<Tier> tiers_;
  Inventory inventory_;
};

}  // namespace

bool is_htsim(const TextFile& file) {
  Lines lines{file};
  if (!lines.next() || !is_among(lower_case(lines.words()[0]), lower_case(kHeaderKeys))) {
    return false;
  }
  // An htsim connection matrix also begins with Nodes.
  return contains(lower_case(file.text), "tier");
}

Inventory read_htsim(const TextFile& file) { return HtsimReader{file}.read(); }

}  // namespace fabricsim::topology::readers
