// Switches that reduce (SHARP). The part of a switch that does so, its aggregation node, is an
// endpoint of reliable connections. So it is modelled as a server on a link of its own.
#pragma once

#include <span>
#include <vector>

#include "topology/fabric.h"

namespace fabricsim::topology {

// Returns the fabric with an aggregation node on each switch that has links to a lower tier. Its
// own link is as fast as those together, so that it is never the limit.
Fabric with_aggregation_nodes(const Fabric& fabric);

// Returns one tree for each link of the NICs, on a fabric that has aggregation nodes. Its root is
// one of the lowest switches that are above all the NICs. The first NIC's number chooses among
// those, so that the trees of different rails have different spines. Returns no trees if no switch
// is above them all.
std::vector<sim::AggregationTree> find_aggregation_trees(const Fabric& fabric,
                                                         std::span<const NicId> nics);

}  // namespace fabricsim::topology
