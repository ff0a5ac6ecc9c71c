// Spares a run the steps that are bound to equal its first (docs/internals/performance.md).
#pragma once

#include <optional>

#include "scenarios/run/execute.h"

namespace fabricsim::scenarios {

// Returns the outcome of all steps from a run of one, or nothing if the plan's steps may differ.
std::optional<Outcome> reuse_steps(const Plan& plan, const RunControls& controls);

// Returns the share of the plan's steps that a run is expected to simulate.
double share_of_steps_simulated(const Plan& plan);

}  // namespace fabricsim::scenarios
