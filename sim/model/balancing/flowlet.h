// A queue pair takes a random new port after each silence. One that never falls silent never moves.
#pragma once

#include <algorithm>
#include <unordered_map>

#include "sim/model/balancing/fork.h"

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

  PortId choose(const Fork& fork, const auto& /*backlog*/) {
    Entry& entry = entries_[fork.packet.queue_pair];
    if (fork.now >= entry.expires || !std::ranges::binary_search(fork.ports, entry.port)) {
      entry.port = fork.ports[random_.below(fork.ports.size())];
    }
    entry.expires = fork.now + gap_;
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
