// Finds the nodes that a job's packets can cross, and groups the jobs that cannot interfere.
#pragma once

#include <span>
#include <vector>

#include "topology/fabric.h"

namespace fabricsim::topology {

// The nodes that a job can use. Both lists are sorted, and may hold more than the job does use.
struct Reach {
  // The job's servers, and the switches whose uplinks it can use. Two jobs that have none of these
  // in common share no link.
  std::vector<NodeId> lower_ends;
  std::vector<NodeId> nodes;  // `lower_ends`, and the switches at which its packets turn downward.
};

// Returns the reach of the job whose `connections` these are, among those of `plan`. With
// `may_reroute`, a connection may leave the plane that it starts in.
Reach reach_of(const Fabric& fabric, const sim::TrafficPlan& plan,
               std::span<const sim::ConnectionPlan> connections, bool may_reroute);

// Sorts items into few groups, so that no two in a group have a node in common. Returns the groups,
// as positions in `nodes_of`.
std::vector<std::vector<std::size_t>> group_disjoint(
    std::span<const std::span<const NodeId>> nodes_of);

}  // namespace fabricsim::topology
