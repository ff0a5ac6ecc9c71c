// The values of a job's `algorithm`. The build includes every header of this folder here.
#pragma once

#include <array>

#include "generated/algorithms_headers.h"

namespace fabricsim::traffic {

inline constexpr std::array kNamedAlgorithms{
    &kRing, &kTree, &kHalvingDoubling, &kHierarchical, &kNvls, &kPat, &kSharp};

}  // namespace fabricsim::traffic
