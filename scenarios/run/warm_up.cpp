#include "scenarios/run/warm_up.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "scenarios/plan/settling.h"
#include "scenarios/run/on_ranks.h"

namespace fabricsim::scenarios {
namespace {

bool job_has_settled(const JobOutcome& job) {
  // A model's or a trace's exposed communication may be a small and noisy part of the step. It has
  // settled within 0.2% of that.
  return has_settled(job.collective_times, job.collective ? Time{} : job.step_times.back() / 500);
}

// Sets the clocks of a job's congestion controls, so that its next start is to them the end of the
// step that it has just run.
void advance_clocks(const Plan& plan, const PlacedJob& job, const sim::StepTimes& step,
                    sim::WarmState& state) {
  const std::span routes = std::span{plan.subnets[job.network].plan.connections}.subspan(
      job.first_connection, job.program->connections().size());
  for (const sim::ConnectionPlan& route : routes) {
    for (sim::WarmState::Control& control :
         std::span{state.controls}.subspan(route.first_queue_pair, route.queue_pair_count)) {
      // The last ACK can come after the barrier, and a clock must not run backward.
      control.restart_after =
          std::max(step.finish, control.last_feedback - job.program->pace().compute) - step.start;
    }
  }
}

}  // namespace

WarmUp warm_up(const Plan& plan, const RunControls& controls) {
  WarmUp warm{.states = {}, .jobs = std::vector<JobOutcome::WarmUp>(plan.jobs.size())};
  const auto steps_wanted = [&](std::size_t i) { return plan.spec_of(plan.jobs[i]).warmup; };
  std::vector<std::size_t> warming;
  std::map<std::size_t, JobOutcome> measured;
  for (std::size_t i = 0; i < plan.jobs.size() && plan.no_route.empty(); ++i) {
    const PlacedJob& job = plan.jobs[i];
    if (!job.program || !plan.subnets[job.network].config.controls_congestion() ||
        steps_wanted(i) == 0) {
      continue;
    }
    warming.push_back(i);
    warm.jobs[i].is_unsettled = !steps_wanted(i);
    measured[i] = describe_job(plan.spec_of(job), job);
  }

  Plan step_plan;
  for (std::int64_t step = 1; !warming.empty(); ++step) {
    if (step_plan.jobs.size() != warming.size()) {
      step_plan = with_lasting_faults(with_steps(with_only_jobs(plan, warming), 1));
    }
    sim::RunOptions options = controls.options_for(plan, fmt::format("warm-up step {}", step));
    options.warm_states = warm.states;
    options.keeps_warm_states = true;
    sim::Results results = simulate_on(controls.ranks, step_plan, std::move(options));
    // A step that cannot finish leaves the state as it was, and the run itself will name the cause.
    if (!results.completed()) break;
    warm.states = std::move(results.warm_states);
    for (std::size_t place = 0; place < warming.size(); ++place) {
      const std::size_t i = warming[place];
      const PlacedJob& job = step_plan.jobs[place];
      advance_clocks(plan, job, steps_of(job, results).front().times, warm.states[job.network]);
      add_times(job, results, measured[i]);
      warm.jobs[i].steps = step;
      if (job_has_settled(measured[i])) warm.jobs[i].is_unsettled = false;
    }
    // Jobs with `warmup: auto` end together, so that the last to settle still shares the network.
    const bool goes_on = step < kMostStepsToSettle &&
                         std::ranges::any_of(warm.jobs, &JobOutcome::WarmUp::is_unsettled);
    std::erase_if(warming, [&](std::size_t i) {
      return steps_wanted(i) ? step == steps_wanted(i) : !goes_on;
    });
  }
  return warm;
}

}  // namespace fabricsim::scenarios
