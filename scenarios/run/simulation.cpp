#include "scenarios/run/simulation.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "scenarios/plan/estimates.h"
#include "scenarios/run/memory_limit.h"
#include "scenarios/run/on_ranks.h"
#include "scenarios/run/warm_up.h"
#include "scenarios/sampling/budget.h"
#include "scenarios/sampling/sampled_run.h"

namespace fabricsim::scenarios {
namespace {

Simulation simulate_exactly(const Plan& plan, const RunControls& controls,
                            sim::RunOptions options) {
  WarmUp warm = warm_up(plan, controls);
  options.warm_states = warm.states;
  return {.results = simulate_on(controls.ranks, plan, std::move(options)),
          .warm_ups = std::move(warm.jobs),
          .sampling = {},
          .errors = {}};
}

// The order in which plain sends meet can decide a step, and scenes do not always keep it. So a few
// steps of such a trace also run exactly, where that is cheap, and what they miss adds to its
// error.
void check_first_steps(const Plan& plan, const sim::RunOptions& options, double exact_seconds,
                       sampling::SampledRun& run) {
  constexpr double kMostSeconds = 3;
  constexpr double kMostShare = 0.1;
  constexpr double kMostSteps = 8;
  if (plan.jobs.size() != 1 || !plan.scenario->flows.empty() || !run.results.completed()) return;
  const PlacedJob& job = plan.jobs.front();
  const sim::Subnet& subnet = plan.subnets[job.network];
  if (!job.program || !job.program->plan().has_sends() || subnet.config.controls_congestion()) {
    return;
  }

  const auto steps = static_cast<std::int64_t>(
      std::min(kMostSteps, static_cast<double>(job.program->pace().steps) *
                               std::min(kMostShare, kMostSeconds / exact_seconds)));
  if (steps == 0) return;

  sim::RunOptions quiet;
  quiet.execution = options.execution;
  quiet.time_limit = options.time_limit;
  const sim::Results exact = sim::simulate(with_steps(plan, steps).subnets, quiet);
  if (!exact.completed()) throw sampling::CannotSample{"the traffic of a sample did not finish"};
  run.results.totals.data_packet_hops += exact.totals.data_packet_hops;
  const auto length_in = [&](const sim::Results& results) {
    return (results.steps[steps - 1].times.finish - results.steps.front().times.start).real();
  };
  double& error = run.jobs[job.in_run].error;
  error = std::hypot(error, (length_in(run.results) / length_in(exact)) - 1);
  if (error > kLargestSamplingError && sampling::can_afford_exact_run(subnet, exact_seconds)) {
    throw sampling::CannotSample{sampling::kTooIrregular};
  }
}

Simulation simulate_by_samples(const Plan& plan, const sim::RunOptions& options) {
  const double exact_seconds = estimate(plan).cpu_seconds;
  sampling::SampledRun run = sampling::run_sampled(
      plan, {options, exact_seconds, [](double bytes) { require_memory(bytes); }});
  check_first_steps(plan, options, exact_seconds, run);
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
