// A queue pair takes a random new port after each silence. One that never falls silent never moves.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "sim/model/balancing/balancer.h"

namespace fabricsim::sim {

class Flowlet {
 public:
  static constexpr std::string_view kName = "flowlet";

  struct Settings {
    Time gap;

    static void describe(const auto& key) {
      key("gap", &Settings::gap, "256us", "The silence after which a queue pair may move.");
    }
  };
  static Reordering traits(const Settings& /*settings*/) { return Reordering::rare; }

  Flowlet(const Settings& settings, RandomStream random) : gap_{settings.gap}, random_{random} {}

  PortId choose(const RouteQuery& query, const auto& /*backlog*/) {
    Entry& entry = entries_[query.packet.queue_pair];
    if (query.now >= entry.expires || !std::ranges::binary_search(query.ports, entry.port)) {
      entry.port = query.ports[random_.below(query.ports.size())];
    }
    entry.expires = query.now + gap_;
    return entry.port;
  }

 private:
  struct Entry {
    Time expires;
    PortId port = 0;
  };

  Time gap_;
  RandomStream random_;
  std::unordered_map<QueuePairId, Entry> entries_;
};

}  // namespace fabricsim::sim
