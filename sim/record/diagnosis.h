// Names the cause of a run that did not finish.
#pragma once

#include <span>
#include <string>

#include "sim/model/cluster.h"
#include "sim/results.h"

namespace fabricsim::sim {

// `results.end` is when the run stopped: at its time limit, or with nothing left to happen.
std::string name_cause(std::span<const Subnet> subnets, const Cluster& cluster,
                       const Results& results, bool at_limit);

}  // namespace fabricsim::sim
