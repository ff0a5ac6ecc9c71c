// Warms congestion control up before time zero (docs/guide/traffic.md).
//
// A warm-up step is the run of a smaller plan: the first step of the jobs that warm up, from the
// state that the run before it left. So nothing of it can enter a figure, and the scenario's times
// count from the first step that is measured.
#pragma once

#include <vector>

#include "scenarios/run/execute.h"

namespace fabricsim::scenarios {

struct WarmUp {
  std::vector<sim::WarmState> states;    // By network. Empty if no step was run.
  std::vector<JobOutcome::WarmUp> jobs;  // In the order of Plan::jobs.
};

WarmUp warm_up(const Plan& plan, const RunControls& controls);

}  // namespace fabricsim::scenarios
