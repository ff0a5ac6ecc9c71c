// Runs an explanation's suggestions, and ranks them by what they gain.
#pragma once

#include "scenarios/run/execute.h"
#include "tools/summary/explain/explanation.h"

namespace fabricsim::tools {

// Sets Explanation::trials, and leaves each cause only the suggestions that help, the best first.
// Throws InputError if the run's inputs cannot be found.
void try_suggestions(Explanation& explanation, const scenarios::RunControls& controls);

}  // namespace fabricsim::tools
