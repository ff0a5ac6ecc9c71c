// The values of a job's `algorithm`. The build includes every header of this folder here.
#pragma once

#include <array>

#include "generated/algorithms_headers.h"

namespace fabricsim::traffic {

inline constexpr std::array kAllReduceAlgorithms{&kRing, &kTree, &kHalvingDoubling, &kHierarchical,
                                                 &kNvls};

}  // namespace fabricsim::traffic
