// The estimate by which NCCL 2.30 picks an algorithm and a protocol (src/graph/tuning.cc). It only
// chooses: no simulated time comes from it.
#pragma once

#include "traffic/collectives/graphs.h"

namespace fabricsim::traffic {

// Returns microseconds.
double nccl_estimate(const Request& request, const Algorithm* algorithm, Protocol protocol,
                     const Shape& shape, const Graphs& graphs, const NcclConfig& nccl);

}  // namespace fabricsim::traffic
