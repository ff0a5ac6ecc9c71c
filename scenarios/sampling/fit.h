// Turns samples into corrections: what must be added to fair sharing to give their times.
#pragma once

#include <span>

#include "scenarios/sampling/transfer_runner.h"

namespace fabricsim::scenarios::sampling {

// An Observation's `sample` is an index into `runs`.
Corrections fit_corrections(const TransferModel& model, std::span<const SceneRun> runs);

}  // namespace fabricsim::scenarios::sampling
