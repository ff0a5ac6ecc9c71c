// Finds the time that a critical path spent travelling, while its senders had nothing to do.
#pragma once

#include <span>
#include <vector>

#include "sim/explain/attribution.h"

namespace fabricsim::sim {

// Adds shares of the kinds `latency`, `window` and `placement`, from the time of each leg that
// `shares` leave. Flows get none, because their ideal time includes their paths.
void add_travel(const Recording& recording, std::span<const Leg> legs, std::vector<Share>& shares);

}  // namespace fabricsim::sim
