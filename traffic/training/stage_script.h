// Turns a stage's plan into tasks, and says what waits for what.
#pragma once

#include "traffic/training/stage_plan.h"

namespace fabricsim::traffic {

// Throws JobError if the script would be too long.
// `first_pass` is the number in the program of the plan's first pass.
Script write_stage_script(const TrainingSetup& setup, const RankGroups& groups,
                          const StagePlan& plan, std::int64_t stage, std::size_t first_pass);

}  // namespace fabricsim::traffic
