// `routing: static` pins queue pairs to paths, as evenly as the wiring allows.
#pragma once

#include <span>
#include <vector>

#include "topology/fabric.h"
#include "topology/routing/routing.h"

namespace fabricsim::topology {

// Returns two paths for each queue pair: that of its data, then the reverse, for its replies. In a
// regular fabric, the counts of queue pairs on any one switch's uplinks differ by at most one, in
// each direction. In an irregular one, each takes the least used link at every hop.
std::vector<sim::PinnedPath> pin_paths(const Fabric& fabric, const RouteMap& routes,
                                       std::span<const sim::QueuePairPlan> queue_pairs);

// Updates `paths` after a failure. It keeps each that `routes` still allows, and moves the others
// to the least used links. A queue pair with no switch hops has no route, and is left alone.
std::vector<sim::PinnedPath> repin_paths(const Fabric& fabric, const RouteMap& routes,
                                         std::span<const sim::QueuePairPlan> queue_pairs,
                                         std::vector<sim::PinnedPath> paths);

}  // namespace fabricsim::topology
