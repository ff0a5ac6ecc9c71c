// Derives the program of one training step from a transformer's shape (docs/guide/training.md).
#pragma once

#include "traffic/programs/program.h"
#include "traffic/training/setup.h"

namespace fabricsim::traffic {

// `expert_shares` has the share of the tokens that each rank of an expert group gets. If it is
// empty, all get the same. Throws JobError if the layout does not work, or the step exceeds a
// limit.
Program training_step(const TrainingSetup& setup, Rank ranks,
                      std::span<const double> expert_shares = {});

}  // namespace fabricsim::traffic
