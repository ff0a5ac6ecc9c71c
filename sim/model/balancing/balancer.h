// What a load balancer is asked. One instance serves one switch, and provides
//   PortId choose(const RouteQuery& query, const auto& backlog)
// where backlog(port) is the Time that the port needs for all that it holds.
#pragma once

#include <cstdint>
#include <span>

#include "sim/model/catalogue.h"
#include "sim/model/switch/router.h"

namespace fabricsim::sim {

struct RouteQuery {
  Time now;
  const Packet& packet;
  std::span<const PortId> ports;  // Equally near the destination, in order, and never none.
  const Router& router;
};

// Where packets may be reordered, only data is balanced: replies keep to their hashed path.
enum class Reordering : std::uint8_t { never, rare, constant };

}  // namespace fabricsim::sim
