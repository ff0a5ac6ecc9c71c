#include "scenarios/run/simulation.h"

#include <utility>

#include "scenarios/plan/estimates.h"
#include "scenarios/run/memory_limit.h"
#include "scenarios/run/warm_up.h"
#include "scenarios/sampling/sampled_run.h"

namespace fabricsim::scenarios {
namespace {

Simulation simulate_exactly(const Plan& plan, const RunControls& controls,
                            sim::RunOptions options) {
  WarmUp warm = warm_up(plan, controls);
  options.warm_states = warm.states;
  return {.results = sim::simulate(plan.subnets, options),
          .warm_ups = std::move(warm.jobs),
          .sampling = {},
          .errors = {}};
}

Simulation simulate_by_samples(const Plan& plan, const sim::RunOptions& options) {
  sampling::SampledRun run = sampling::run_sampled(
      plan, {options, estimate(plan).cpu_seconds, [](double bytes) { require_memory(bytes); }});
  Simulation simulation{.results = std::move(run.results),
                        .warm_ups = {},
                        .sampling = Sampling{.samples = run.samples},
                        .errors = {}};
  for (const sampling::SampledRun::Job& job : run.jobs) simulation.errors.push_back(job.error);
  for (const PlacedJob& job : plan.jobs) {
    simulation.warm_ups.push_back(
        {run.jobs[job.in_run].warm_up_turns, !run.jobs[job.in_run].has_settled});
  }
  return simulation;
}

}  // namespace

Simulation simulate_plan(const Plan& plan, const RunControls& controls, sim::RunOptions options) {
  if (plan.mode == Mode::exact) return simulate_exactly(plan, controls, std::move(options));
  std::string reason = "its traffic has no route";
  try {
    if (plan.no_route.empty()) return simulate_by_samples(plan, options);
  } catch (const sampling::CannotSample& error) {
    reason = error.what();
    if (controls.on_exact_run) controls.on_exact_run(reason, estimate(plan).cpu_seconds);
  } catch (const sampling::Interrupted&) {
    // The exact engine stops at once, and gives the tables their usual shape.
    reason = "it was interrupted before its samples were done";
  }
  Simulation simulation = simulate_exactly(plan, controls, std::move(options));
  simulation.sampling = {.exact_because = std::move(reason)};
  simulation.errors.resize(simulation.results.job_names.size());
  return simulation;
}

}  // namespace fabricsim::scenarios
