// Refuses a parallelism that does not fit the model or the ranks.
#pragma once

#include "traffic/training/setup.h"

namespace fabricsim::traffic {

// Throws JobError with the arithmetic, and with the nearest layout that works.
void check_layout(const TrainingSetup& setup, std::int64_t ranks);

}  // namespace fabricsim::traffic
