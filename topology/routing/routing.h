// Shortest up-down routes: a packet climbs, then descends, and never climbs again. Such routes
// have no loop, and no cycle of buffers on which PFC could deadlock.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "topology/fabric.h"

namespace fabricsim::topology {

// Returns whether a link from `lower` to `upper` leads up. Within a tier, up is toward the higher
// id.
inline bool is_above(const Fabric& fabric, NodeId upper, NodeId lower) {
  return std::pair{fabric.tier(upper), upper} > std::pair{fabric.tier(lower), lower};
}

struct RouteOptions {
  // If true, routes take any shortest path, even one that descends and climbs again. PFC can then
  // deadlock.
  bool detours = false;
  std::set<sim::Endpoint> down{};  // Both ends of each link that routes must avoid.
};

class RouteMap {
 public:
  explicit RouteMap(const Fabric& fabric, const RouteOptions& options = {});

  [[nodiscard]] const sim::Routes& routes() const { return routes_; }

  // Counts the switches on the route between two switches that have NICs, both ends included. Empty
  // if there is no route of at most kMaxSwitchHops.
  [[nodiscard]] std::optional<int> switch_hops(NodeId from, NodeId to) const;

  // Returns a number that leaves under the same spines share. In a regular fabric, it is their
  // pod's.
  [[nodiscard]] std::uint32_t leaf_group_of(NodeId leaf) const {
    return leaf_group_of_[leaf - first_switch_];
  }

 private:
  NodeId first_switch_;
  sim::Routes routes_;
  std::vector<std::uint32_t> leaf_group_of_;  // By SwitchId.
  // The links from each switch to each leaf group, indexed by group and then by SwitchId.
  std::vector<std::vector<std::uint8_t>> distances_;
};

}  // namespace fabricsim::topology
