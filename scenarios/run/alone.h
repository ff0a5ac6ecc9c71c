// Finds each job's time without the other traffic (docs/guide/traffic.md).
#pragma once

#include "scenarios/run/execute.h"

namespace fabricsim::scenarios {

// Sets JobOutcome::alone in the completed outcome of the plan. A job that shares its network runs
// again without the others, on the same servers and paths. If that is interrupted, some times stay
// unset.
void measure_alone(const Plan& plan, Outcome& outcome, const RunControls& controls = {});

}  // namespace fabricsim::scenarios
