// Turns a stage's plan into tasks, and says what waits for what.
#pragma once

#include "traffic/training/stage_plan.h"

namespace fabricsim::traffic {

// Throws JobError if the script would be too long.
Script write_stage_script(const TrainingSetup& setup, const RankGroups& groups,
                          const StagePlan& plan, std::int64_t stage);

}  // namespace fabricsim::traffic
