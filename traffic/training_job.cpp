#include "traffic/training_job.h"

#include <algorithm>
#include <utility>

#include "sim/random.h"

namespace fabricsim::traffic {
namespace {

constexpr std::uint32_t kBeginStep = 0;
constexpr std::uint32_t kLaunch = 1;        // The subject is a GPU.
constexpr std::uint32_t kReachBarrier = 2;  // With the server's first start and its finish.

}  // namespace

TrainingJob::TrainingJob(TrainingConfig config, std::span<const Member> members, std::uint64_t seed,
                         std::uint64_t number)
    : config_{std::move(config)},
      seed_{seed},
      number_{number},
      groups_{form_groups(members, config_.grouping)},
      collective_{groups_, config_.size, config_.nccl} {
  std::int64_t rank = 0;
  for (const Member& member : members) {
    servers_.push_back(member.server);
    states_[member.server] = {.member = member, .first_rank = rank};
    rank += member.gpus;
  }
}

void TrainingJob::on_start(sim::Host& host) {
  host.signal(host.server(), config_.start, {.kind = kBeginStep});
}

void TrainingJob::on_signal(sim::Host& host, const sim::Signal& signal) {
  switch (signal.kind) {
    case kBeginStep:
      return begin_step(host);
    case kLaunch:
      return launch(host, signal.subject);
    case kReachBarrier:
      return reach_barrier(host, signal);
    default:
      if (collective_.on_signal(host, signal)) finish_one(host);
  }
}

bool TrainingJob::finished() const {
  return std::ssize(steps_) == config_.steps && steps_.back().finish != kNotReached;
}

void TrainingJob::begin_step(sim::Host& host) {
  ServerState& state = states_.at(host.server());
  const bool more = ++state.step < config_.steps;
  if (host.server() == servers_.front()) {
    if (!steps_.empty()) steps_.back().finish = host.now();
    if (more) steps_.push_back({.start = host.now()});
  }
  if (!more) return;
  state.first_rank_ready = kEndOfTime;
  for (std::uint32_t position = 0; position < state.member.gpus; ++position) {
    const sim::NicId gpu = state.member.first_gpu + position;
    const Time compute = compute_time(state.first_rank + position, state.step);
    state.first_rank_ready = std::min(state.first_rank_ready, host.now() + compute);
    state.unfinished += 1 + collective_.workers_on(gpu);
    host.signal(host.server(), compute + config_.nccl.launch_latency,
                {.kind = kLaunch, .subject = gpu});
  }
}

Time TrainingJob::compute_time(std::int64_t rank, std::int64_t step) const {
  RandomStream random{
      seed_,
      Purpose::jitter,
      {number_, static_cast<std::uint64_t>(rank), static_cast<std::uint64_t>(step)}};
  const Time jitter{static_cast<std::int64_t>(random.below(config_.jitter.count() + 1))};
  return config_.compute + jitter +
         (rank == config_.straggler_rank ? config_.straggler_delay : Time{});
}

void TrainingJob::launch(sim::Host& host, sim::NicId gpu) {
  if (collective_.workers_on(gpu) > 0) collective_.launch(host, gpu);
  finish_one(host);
}

void TrainingJob::finish_one(sim::Host& host) {
  ServerState& state = states_.at(host.server());
  if (--state.unfinished > 0) return;
  host.signal(servers_.front(), signal_latency(),
              {.kind = kReachBarrier, .first = state.first_rank_ready, .second = host.now()});
}

void TrainingJob::reach_barrier(sim::Host& host, const sim::Signal& report) {
  earliest_start_ = std::min(earliest_start_, report.first);
  latest_finish_ = std::max(latest_finish_, report.second);
  if (++at_barrier_ < servers_.size()) return;
  at_barrier_ = 0;
  steps_.back().collective_start = std::exchange(earliest_start_, kEndOfTime);
  steps_.back().collective_finish = latest_finish_;
  for (const sim::NodeId server : servers_) {
    host.signal(server, config_.barrier_latency - signal_latency(), {.kind = kBeginStep});
  }
}

}  // namespace fabricsim::traffic
