// Turns samples into corrections: what must be added to fair sharing to give their times.
#pragma once

#include <span>

#include "scenarios/sampling/transfer_runner.h"

namespace fabricsim::scenarios::sampling {

// The run of a scene at half its length.
struct HalfRun {
  std::size_t whole = 0;  // The index of the run at its usual length.
  SceneRun run;
};

// An Observation's `sample` is an index into `runs`.
Corrections fit_corrections(const TransferModel& model, std::span<const SceneRun> runs,
                            std::span<const HalfRun> halves);

}  // namespace fabricsim::scenarios::sampling
