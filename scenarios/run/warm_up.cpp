// The part of Run that warms congestion control up before time zero (docs/guide/traffic.md).
//
// A warm-up step is a run of its own: the first step of the jobs that warm up, from the state that
// the run before it left. So nothing of it can enter a figure, and the scenario's times count from
// the first step that is measured.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scenarios/run/job_selection.h"
#include "scenarios/run/run.h"

namespace fabricsim::scenarios {
namespace {

constexpr std::int64_t kMostStepsToSettle = 60;

// Single steps vary by several percent under random marking, and a scheme may drift for dozens of
// steps. So this compares the mean of the last third of the steps, and of ten at most, with the
// mean of as many before them.
bool has_settled(const JobOutcome& job) {
  constexpr double kShareOfCommunication = 0.02;
  // Of a model or a trace, whose exposed communication may be a small and noisy part of the step.
  constexpr double kShareOfStep = 0.002;
  const std::span<const Time> times = job.collective_times;
  // The scheme has not acted, or has left nothing behind.
  if (times.size() == 2 && times[0] == times[1]) return true;
  const auto window = std::clamp<std::size_t>(divide_up(std::ssize(times), 3), 2, 10);
  if (times.size() < 2 * window) return false;
  const auto mean_of = [&](std::span<const Time> part) {
    return std::reduce(part.begin(), part.end()).real() / static_cast<double>(window);
  };
  const double later = mean_of(times.last(window));
  const double earlier = mean_of(times.last(2 * window).first(window));
  return std::abs(later - earlier) <=
         std::max(kShareOfCommunication * later,
                  job.collective ? 0 : kShareOfStep * job.step_times.back().real());
}

bool was_always_there(const topology::Failure& failure) {
  return failure.at == Time{} && !failure.repair_at;
}

// Sets the clocks of a job's congestion controls, so that its next start is to them the end of the
// step that it has just run.
void advance_clocks(const traffic::ProgramJob& job, sim::ConnectionId first_connection,
                    sim::Subnet& subnet) {
  const sim::StepTimes& step = job.steps().front();
  for (const sim::ConnectionPlan& route :
       std::span{subnet.plan.connections}.subspan(first_connection, job.connections().size())) {
    for (sim::WarmState::Control& control : std::span{subnet.warm_state.controls}.subspan(
             route.first_queue_pair, route.queue_pair_count)) {
      // The last ACK can come after the barrier, and a clock must not run backward.
      control.restart_after(std::max(step.finish, control.last_feedback - job.pace().compute) -
                            step.start);
    }
  }
}

}  // namespace

bool Run::warms_up(const JobPlace& job) const {
  return job.job->program && networks_[job.network].model.controls_congestion() &&
         scenario_.jobs[job.job->position].warmup != 0;
}

std::vector<JobOutcome::WarmUp> Run::warm_up(std::span<sim::Subnet> subnets,
                                             std::span<const JobPlace> jobs,
                                             sim::Execution execution,
                                             const ProgressReport& on_progress) const {
  std::vector<JobOutcome::WarmUp> warm_ups(jobs.size());
  for (sim::Subnet& subnet : subnets) subnet.warm_state = {};
  std::vector<std::size_t> warming;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    if (!warms_up(jobs[i])) continue;
    warming.push_back(i);
    warm_ups[i].is_unsettled = !scenario_.jobs[jobs[i].job->position].warmup;
  }
  if (warming.empty()) return warm_ups;

  std::vector<sim::FaultPlan> all_faults;
  for (std::size_t i = 0; i < subnets.size(); ++i) {
    all_faults.push_back(
        std::exchange(subnets[i].faults, plan_faults(i, subnets[i].plan, was_always_there)));
  }
  std::vector<JobOutcome> measured(jobs.size());
  for (const std::size_t i : warming) {
    measured[i] = describe_job(scenario_.jobs[jobs[i].job->position], *jobs[i].job);
  }
  for (std::int64_t step = 1; !warming.empty(); ++step) {
    JobSelection selection{subnets};
    std::vector<const traffic::ProgramJob*> running;
    running.reserve(warming.size());
    for (const std::size_t i : warming) {
      running.push_back(
          selection.select(*jobs[i].job, jobs[i].network, jobs[i].in_network, 1).program.get());
    }
    // A step that cannot finish leaves the state as it was, and the run itself will name the cause.
    if (!sim::advance_warm_state(
            subnets, options_for(execution, on_progress, fmt::format("warm-up step {}", step)))) {
      break;
    }
    for (std::size_t place = 0; place < warming.size(); ++place) {
      const std::size_t i = warming[place];
      advance_clocks(*running[place], jobs[i].first_connection, subnets[jobs[i].network]);
      add_step_times(*running[place], measured[i]);
      warm_ups[i].steps = step;
      if (has_settled(measured[i])) warm_ups[i].is_unsettled = false;
    }
    // Jobs with `warmup: auto` end together, so that the last to settle still has its company.
    const bool goes_on = step < kMostStepsToSettle &&
                         std::ranges::any_of(warm_ups, &JobOutcome::WarmUp::is_unsettled);
    std::erase_if(warming, [&](std::size_t i) {
      const std::optional<std::int64_t> wanted = scenario_.jobs[jobs[i].job->position].warmup;
      return wanted ? step == *wanted : !goes_on;
    });
  }
  for (std::size_t i = 0; i < subnets.size(); ++i) subnets[i].faults = std::move(all_faults[i]);
  return warm_ups;
}

}  // namespace fabricsim::scenarios
