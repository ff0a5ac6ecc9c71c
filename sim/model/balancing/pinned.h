// Each queue pair follows the path that the traffic plan gave it.
#pragma once

#include <algorithm>

#include "sim/model/balancing/fork.h"

namespace fabricsim::sim {

struct Pinned {
  static constexpr std::string_view kName = "static";
  using Settings = NoSettings;
  static Reordering traits(const Settings& /*settings*/) { return Reordering::never; }

  Pinned(const Settings& /*settings*/, RandomStream /*random*/) {}

  static PortId choose(const Fork& fork, const auto& /*backlog*/) {
    const PortId port = fork.router.pinned(fork.packet);
    // A packet that set out before its path moved may be at a switch that is no longer on it.
    const bool stray = fork.router.rerouted() && !std::ranges::binary_search(fork.ports, port);
    return stray ? fork.router.hashed(fork.packet, fork.ports) : port;
  }
};

}  // namespace fabricsim::sim
