#include "scenarios/sampling/timeline.h"

#include <algorithm>
#include <map>

namespace fabricsim::scenarios::sampling {

double timeline_bytes(const Operations& operations) {
  double bytes = 0;
  for (const Operation& operation : operations.all()) {
    if (operation.uses_network) bytes += operation.transfers * sizeof(Transfer);
  }
  for (const Operations::Job& job : operations.jobs()) {
    if (job.program == nullptr) continue;
    const traffic::Pace& pace = job.program->pace();
    const double overruns = pace.jitter > Time{} ? job.program->program().ranks() : 0;
    bytes += static_cast<double>(pace.steps) *
             (sizeof(sim::StepRecord) + sizeof(StepPath) + (overruns * sizeof(Overrun)));
  }
  return bytes;
}

std::vector<Leg> trace_back(const Timeline& timeline, Release last, const sim::StepTimes& step) {
  std::vector<Leg> legs;
  // A rank may leave a transfer before that has ended, so a leg lasts no longer than until the
  // next.
  Time until = step.finish;
  const auto follow = [&](const auto& record) {
    if (record.finish <= step.start) return Release{};
    const Time start = std::clamp(record.start, step.start, until);
    legs.push_back({last, start, std::min(record.finish, until)});
    until = start;
    return record.released_by;
  };
  while (last.kind != Release::Kind::nothing) {
    last = last.kind == Release::Kind::transfer ? follow(timeline.transfers[last.index])
                                                : follow(timeline.overruns[last.index]);
  }
  std::ranges::reverse(legs);
  return legs;
}

StepPath path_of_flows(const Timeline& timeline, const Operations& operations, std::uint32_t job) {
  const std::span flows = operations.jobs()[job].flows->flows();
  const bool is_chained =
      operations.subnet().jobs[job]->structure() == sim::Job::Structure::chained_flows;
  std::map<Time, std::uint32_t> rounds;  // By its start, the transfer that ends a round.
  Time first = kEndOfTime;
  for (std::uint32_t index = 0; index < timeline.transfers.size(); ++index) {
    const Transfer& transfer = timeline.transfers[index];
    const Operation& operation = operations[transfer.operation];
    if (operation.job != job) continue;
    first = std::min(first, transfer.start);
    std::uint32_t& last =
        rounds.try_emplace(is_chained ? Time{} : flows[operation.connection].start, index)
            .first->second;
    if (transfer.finish > timeline.transfers[last].finish) last = index;
  }
  StepPath path{.length = {}, .rounds = std::max<std::int64_t>(1, std::ssize(rounds))};
  for (const auto& [start, last] : rounds) {
    const sim::StepTimes round{.start = is_chained ? first : start,
                               .finish = timeline.transfers[last].finish};
    path.length += round.finish - round.start;
    std::ranges::copy(trace_back(timeline, {last, Release::Kind::transfer}, round),
                      std::back_inserter(path.legs));
  }
  return path;
}

}  // namespace fabricsim::scenarios::sampling
