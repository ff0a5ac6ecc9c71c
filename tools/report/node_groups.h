// Groups the nodes of a large fabric, so that a drawing of it stays legible.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tools/store/port_tables.h"

namespace fabricsim::tools {

inline constexpr std::size_t kMostGroupsPerTier = 40;

using NodeGroup = std::vector<std::size_t>;

// Splits `nodes`, one network's, into groups within each tier, lower tiers first. In a tier that
// has room, each node stands alone. Elsewhere groups follow the wiring: a pod's leaves are one.
std::vector<NodeGroup> group_nodes(const StoredPorts& stored, std::span<const std::size_t> nodes);

}  // namespace fabricsim::tools
