// Finds cables that break a fabric's pattern. No plan is at hand, so the majority stands for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "topology/fabric.h"
#include "topology/routing/routing.h"

namespace fabricsim::topology {

struct Miswiring {
  enum class Kind : std::uint8_t { wrong_rail, missing_uplinks, slow_link, unreachable };
  Kind kind;
  std::string where;  // A NIC, a server, a switch or a cable.
  std::string detail;
};

std::string_view name_of(Miswiring::Kind kind);

// In the order of Kind. Empty for every fabric that build_fabric makes.
std::vector<Miswiring> find_miswiring(const Fabric& fabric, const RouteMap& routes);

}  // namespace fabricsim::topology
