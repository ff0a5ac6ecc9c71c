// Finds cables that break a fabric's pattern. There is no cabling plan to compare with, so the
// wiring of the majority is taken as correct.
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

// Returns the findings in the order of Kind. A fabric that build_fabric() makes has none.
std::vector<Miswiring> find_miswiring(const Fabric& fabric, const RouteMap& routes);

}  // namespace fabricsim::topology
