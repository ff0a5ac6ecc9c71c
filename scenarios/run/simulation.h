// Simulates a plan once, in its mode and with its warm-up.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scenarios/plan/plan.h"
#include "scenarios/run/execute.h"

namespace fabricsim::scenarios {

struct Simulation {
  sim::Results results;
  std::vector<JobOutcome::WarmUp> warm_ups;  // In the order of Plan::jobs.
  // The rest is set only in the sampled mode.
  std::optional<Sampling> sampling;
  std::vector<double> errors;  // In the order of Results::job_names.
};

// A plan that samples cannot stand for runs with exact packets, and Simulation::sampling says why.
Simulation simulate_plan(const Plan& plan, const RunControls& controls, sim::RunOptions options);

}  // namespace fabricsim::scenarios
