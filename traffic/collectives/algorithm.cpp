#include "traffic/collectives/algorithm.h"

#include <span>

#include "traffic/collectives/algorithms/all.h"

namespace fabricsim::traffic {

std::span<const Algorithm* const> allreduce_algorithms() { return kAllReduceAlgorithms; }

}  // namespace fabricsim::traffic
