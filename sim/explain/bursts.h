// Corrects the shares of single legs by what only a whole burst of delayed legs can show.
#pragma once

#include <span>
#include <vector>

#include "sim/explain/attribution.h"

namespace fabricsim::sim {

// The shares are in the order of their legs, before and after.
void correct_bursts(Recording& recording, std::span<const Leg> legs, std::vector<Share>& shares);

}  // namespace fabricsim::sim
