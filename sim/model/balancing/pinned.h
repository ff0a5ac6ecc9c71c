// Each queue pair follows the path that the traffic plan gave it.
#pragma once

#include <algorithm>

#include "sim/model/balancing/balancer.h"

namespace fabricsim::sim {

struct Pinned {
  static constexpr std::string_view kName = kStaticRouting;
  using Settings = NoSettings;
  static Reordering traits(const Settings& /*settings*/) { return Reordering::never; }

  Pinned(const Settings& /*settings*/, RandomStream /*random*/) {}

  static PortId choose(const RouteQuery& query, const auto& /*backlog*/) {
    const PortId port = query.router.pinned(query.packet);
    // A packet that set out before its path moved may be at a switch that is no longer on it.
    const bool stray = query.router.rerouted() && !std::ranges::binary_search(query.ports, port);
    return stray ? query.router.hashed(query.packet, query.ports) : port;
  }
};

}  // namespace fabricsim::sim
