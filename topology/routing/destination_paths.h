// `routing: destination`: the paths through forwarding tables like those that OpenSM's fat-tree
// engine builds (opensm/osm_ucast_ftree.c).
//
// Leaf by leaf, each NIC port is given one path down from the top tier, over the links that carry
// the fewest such paths so far. Every switch below that path then sends toward it. So the NICs of a
// leaf receive evenly over its uplinks, but may not send evenly: two NICs of one leaf collide if
// their destinations have the same spine.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "topology/routing/routing.h"

namespace fabricsim::topology {

// Returns two paths for each queue pair: that of its data, then that of its replies. `down` holds
// both ends of each link that `routes` avoids. A queue pair with no switch hops has no route, and
// its paths stay empty.
std::vector<sim::PinnedPath> paths_by_destination(const Fabric& fabric, const RouteMap& routes,
                                                  std::span<const sim::QueuePairPlan> queue_pairs,
                                                  const std::set<sim::Endpoint>& down = {});

}  // namespace fabricsim::topology
