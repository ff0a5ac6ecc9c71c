// A hash of the packet's header picks the port, so a queue pair keeps one path.
#pragma once

#include "sim/model/balancing/balancer.h"

namespace fabricsim::sim {

struct Ecmp {
  static constexpr std::string_view kName = kEcmpRouting;
  using Settings = NoSettings;
  static Reordering traits(const Settings& /*settings*/) { return Reordering::never; }

  Ecmp(const Settings& /*settings*/, RandomStream /*random*/) {}

  static PortId choose(const RouteQuery& query, const auto& /*backlog*/) {
    return query.router.hashed(query.packet, query.ports);
  }
};

}  // namespace fabricsim::sim
