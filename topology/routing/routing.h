// Shortest up-down routes: a packet climbs, then descends, and never climbs again. Such routes
// have no loop, and no cycle of buffers on which PFC could deadlock.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "topology/fabric.h"

namespace fabricsim::topology {

// Links within a tier count as going up toward the higher-numbered switch.
inline bool is_above(const Fabric& fabric, NodeId upper, NodeId lower) {
  return std::pair{fabric.tier(upper), upper} > std::pair{fabric.tier(lower), lower};
}

struct RouteOptions {
  // Takes any shortest path, even one that descends and climbs again. PFC can then deadlock.
  bool detours = false;
  std::set<sim::Endpoint> down{};  // Both ends of each link that routes must avoid.
};

class RouteMap {
 public:
  explicit RouteMap(const Fabric& fabric, const RouteOptions& options = {});

  [[nodiscard]] const sim::Routes& routes() const { return routes_; }

  // The switches on a route between two switches that have NICs, both ends included. Empty if
  // there is none of at most kMaxSwitchHops.
  [[nodiscard]] std::optional<int> switch_hops(NodeId from, NodeId to) const;

  // Leaves under the same spines have the same number: in a regular fabric, that of their pod.
  [[nodiscard]] std::uint32_t leaf_group_of(NodeId leaf) const {
    return leaf_group_of_[leaf - first_switch_];
  }

 private:
  NodeId first_switch_;
  sim::Routes routes_;
  std::vector<std::uint32_t> leaf_group_of_;  // By SwitchId.
  std::vector<std::vector<std::uint8_t>>
      distances_;  // By family, then switch: links to its leaves.
};

}  // namespace fabricsim::topology
