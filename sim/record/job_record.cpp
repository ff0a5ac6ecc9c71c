#include "sim/record/job_record.h"

#include <algorithm>
#include <optional>
#include <span>

namespace fabricsim::sim {

JobRecords::JobRecords(const Subnet& subnet, bool keeps_step_ends)
    : keeps_step_ends_{keeps_step_ends} {
  ConnectionId first_connection = 0;
  for (const auto& job : subnet.jobs) {
    JobRecord& record = jobs.emplace_back(job.get(), first_connection, job->servers().size());
    first_connection += static_cast<ConnectionId>(job->connections().size());
    if (const std::optional<Time> start = job->start_of_only_step()) {
      record.steps.push_back({.times = {.start = *start, .collective_start = *start}});
    }
  }
}

void JobRecords::add(const ServerLog& log) {
  for (const auto& [job, step, times, released_by] : log.steps) {
    JobRecord& record = jobs[job];
    if (step == record.steps.size()) record.steps.push_back({.step = step, .times = {}});
    record.steps[step].times = times;
    if (keeps_step_ends_ && times.finish != kNotReached) record.step_ends.push_back(released_by);
  }
  for (const auto& [job, at] : log.finishes) {
    JobRecord& record = jobs[job];
    record.last_finish = std::max(record.last_finish, at);
    if (--record.unfinished_parts > 0 || !record.job->start_of_only_step()) continue;
    StepTimes& only_step = record.steps.front().times;
    only_step.finish = only_step.collective_finish = record.last_finish;
  }
}

void JobRecords::count(std::span<const Incident> incidents) {
  const auto start_of = [](const StepRecord& step) { return step.times.start; };
  for (const Incident& incident : incidents) {
    if (incident.kind == Incident::Kind::resume) continue;
    for (JobRecord& record : jobs) {
      const auto next = std::ranges::upper_bound(record.steps, incident.at, {}, start_of);
      if (next == record.steps.begin()) continue;
      StepRecord& step = *std::prev(next);
      if (step.times.finish != kNotReached && incident.at >= step.times.finish) continue;
      ++(incident.kind == Incident::Kind::pause ? step.pfc_pauses : step.switch_drops);
    }
  }
}

}  // namespace fabricsim::sim
