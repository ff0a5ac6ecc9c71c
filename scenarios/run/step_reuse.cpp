// The part of Run that spares it steps which are bound to equal the first
// (docs/internals/performance.md).
#include <fmt/format.h>

#include <cmath>

#include "scenarios/run/run.h"
#include "sim/api/repetition.h"

namespace fabricsim::scenarios {
namespace {

// One step is simulated, and then two to check on it. A run in which that fails pays for them too.
constexpr std::int64_t kStepsSimulated = 3;
constexpr std::int64_t kFewestSteps = 8;

void repeat_job(JobOutcome& job, std::int64_t steps) {
  job.collective_times.resize(steps, job.collective_times.front());
  job.step_times.resize(steps, job.step_times.front());
  job.sent = {.messages = job.sent.messages * steps, .payload = job.sent.payload * steps};
}

ProgressReport part_of(const ProgressReport& report, double done, double size) {
  if (!report) return {};
  return [=](Time now, double share, std::string_view stage) {
    report(now, (done + (size * share)) / kStepsSimulated, stage);
  };
}

}  // namespace

std::optional<Time> Run::quiet_start(std::span<const sim::Subnet> subnets) const {
  if (scenario_.jobs.size() != 1 || !scenario_.flows.empty() || !scenario_.failures.empty() ||
      scenario_.jobs[0].pace.steps < kFewestSteps) {
    return std::nullopt;
  }
  for (std::size_t i = 0; i < subnets.size(); ++i) {
    if (subnets[i].jobs.empty() || !subnets[i].is_memoryless()) continue;
    if (const auto& program = workloads_[i].jobs[0].program) return program->quiet_start();
  }
  return std::nullopt;
}

double Run::share_of_steps_simulated(std::span<const sim::Subnet> subnets) const {
  if (!quiet_start(subnets)) return 1;
  return kStepsSimulated / static_cast<double>(scenario_.jobs[0].pace.steps);
}

std::optional<Outcome> Run::reuse_steps(Time quiet_start, sim::Execution execution,
                                        const ProgressReport& on_progress) const {
  const traffic::Pace& pace = scenario_.jobs[0].pace;
  Scenario shorter = scenario_;
  const auto run_for = [&](std::int64_t steps, bool records_causes, const ProgressReport& report) {
    shorter.jobs[0].pace.steps = steps;
    shorter.run.record_causes = records_causes;
    Run run{shorter};
    run.interrupt_ = interrupt_;
    return run.execute(execution, report);
  };
  Outcome outcome = run_for(1, records_causes_, part_of(on_progress, 0, 1));
  sim::Results& one = outcome.results;
  // After an interrupt, what there is of the first step stands as the results so far.
  const auto cut_short = [&]() -> std::optional<Outcome> {
    if (!is_interrupted()) return std::nullopt;
    if (one.completed()) one.failure = "the run was interrupted after its first step";
    one.interrupted = true;
    return std::move(outcome);
  };
  if (!one.completed() || !one.as_new_since) return cut_short();

  sim::Repetition repetition{.steps = 2,
                             .period = outcome.jobs[0].step_times.at(0),
                             .first_sending = pace.start + quiet_start,
                             .at_rest = *one.as_new_since,
                             .series_cells = scenario_.run.series_cells,
                             .sample_rows = scenario_.run.sample_rows};
  const auto times = static_cast<double>(pace.steps);
  const bool drains = repetition.at_rest < repetition.first_sending + repetition.period;
  const bool is_in_time = repetition.at_rest.real() + (repetition.period.real() * (times - 1)) <
                          0.999999 * scenario_.run.time_limit.value_or(kEndOfTime).real();
  if (!drains || !is_in_time) return cut_short();

  // That the model keeps nothing from step to step is an argument. This puts it to the test.
  const std::string expected = digest(repeat_step(one, repetition));
  if (digest(run_for(2, false, part_of(on_progress, 1, 2)).results) != expected) {
    return cut_short();
  }

  double bytes = outcome.jobs[0].sent.payload.real();
  for (const sim::PortRecord& port : one.ports) bytes += port.counters.tx_bytes.real();
  if (bytes * times >= 0x1p63) {
    scenario_.reject(
        "jobs.0", {"steps"},
        fmt::format("so many steps move more bytes than can be counted; give at most {:.0f}",
                    std::floor(0x1p63 / bytes)));
  }
  repetition.steps = pace.steps;
  one = repeat_step(std::move(one), repetition);
  repeat_job(outcome.jobs[0], pace.steps);
  outcome.steps_reused = pace.steps - 2;
  return outcome;
}

}  // namespace fabricsim::scenarios
