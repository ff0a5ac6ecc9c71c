#include "traffic/collectives/algorithm.h"

#include <span>

#include "traffic/collectives/algorithms/all.h"

namespace fabricsim::traffic {

std::span<const Algorithm* const> named_algorithms() { return kNamedAlgorithms; }

}  // namespace fabricsim::traffic
