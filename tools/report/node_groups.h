// Groups the nodes of a large fabric, so that a drawing of it stays legible.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tools/store/port_tables.h"

namespace fabricsim::tools {

inline constexpr std::size_t kMaxGroupsPerTier = 40;

using NodeGroup = std::vector<std::size_t>;

// Splits the nodes of one network into groups, tier by tier from the lowest. In a small tier each
// node is its own group. In a large one, groups follow the wiring: a pod's leaves form one.
std::vector<NodeGroup> group_nodes(const StoredPorts& stored, std::span<const std::size_t> nodes);

}  // namespace fabricsim::tools
