#include "sim/engine/sharded_executor.h"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

namespace fabricsim::sim {
namespace {

// A review is serial, and takes time for each unit. So each thread first does this much work.
constexpr std::int64_t kWorkPerUnitAndReview = 64;
constexpr std::int64_t kLeastWorkPerReview = 100'000;
constexpr std::int64_t kForcedWorkPerReview = 300;
// Units that move lose their cache.
constexpr double kLeastGainOfMoving = 1.02;

double in_seconds(Clock::duration span) { return std::chrono::duration<double>{span}.count(); }

WindowPlan only_units_of(RankShare share, WindowPlan plan) {
  std::erase_if(plan.line, [&](UnitId unit) { return !share.has(unit); });
  return plan;
}

}  // namespace

ShardedExecutor::ShardedExecutor(WindowPlan plan, Execution execution, ThreadTeam& team,
                                 RankShare share)
    : plan_{only_units_of(share, std::move(plan))},
      most_threads_{std::max<std::size_t>(
          1, std::min({execution.threads, plan_.line.size(), ThreadTeam::kLargest}))},
      forces_threads_{execution.forces_threads},
      owners_(plan_.group_of.size()),
      governor_{most_threads_},
      team_{&team},
      ranks_{share.ranks} {
  for (UnitId unit = 0; unit < owners_.size(); ++unit) {
    if (!share.has(unit)) owners_[unit] = static_cast<ShardId>(most_threads_ + share.rank_of[unit]);
  }
}

void ShardedExecutor::expect_event_at(Time time) {
  standing_.next = std::min(standing_.next, time.count() / plan_.window.count());
}

void ShardedExecutor::share_out(std::size_t count, const RangeWork& work) {
  team_->share_out(active_, count, work);
}

Shard& ShardedExecutor::shard(std::size_t id) {
  while (workers_.size() <= id) {
    workers_.push_back({make_shard(static_cast<ShardId>(workers_.size()),
                                   most_threads_ + (ranks_ != nullptr ? ranks_->count() : 0))});
  }
  return *workers_[id].shard;
}

void ShardedExecutor::Standing::merge(const Standing& other) {
  next = std::min(next, other.next);
  last_event = std::max(last_event, other.last_event);
  left_events = left_events || other.left_events;
}

void ShardedExecutor::take_stock() {
  standing_ = {};
  for (const Worker& worker : workers_) {
    standing_.merge(
        {worker.shard->calendar.next(), worker.shard->last_event_time, worker.shard->left_events});
  }
  if (ranks_ == nullptr) return;
  Message own;
  put(own, standing_);
  ranks_->send_to_others(own);
  for (std::size_t rank = 0; rank < ranks_->count(); ++rank) {
    if (rank == ranks_->self()) continue;
    const Message message = ranks_->receive(rank);
    standing_.merge(MessageReader{message}.get<Standing>());
  }
}

std::optional<Time> ShardedExecutor::next_time() const {
  if (cut_short_at_) return cut_short_at_;
  return standing_.next == kNoWindow ? std::nullopt : std::optional{plan_.window * standing_.next};
}

// Each rank reviews its threads when it likes. All run the same windows, and then take stock once.
void ShardedExecutor::run_until(Time limit) {
  if (cut_short_at_ || next_time().value_or(limit) >= limit) return;
  while (next_time().value_or(limit) < limit) {
    if (std::ranges::any_of(workers_,
                            [&](const Worker& each) { return needs_review(*each.shard); })) {
      review();
    }
    const WindowNumber first = standing_.next;
    const Clock::time_point begun = Clock::now();
    team_->run(active_, [&](std::size_t id) { run_windows(id, first, limit); });
    elapsed_ += Clock::now() - begun;
    for (const Worker& worker : workers_) {
      if (worker.failure) std::rethrow_exception(worker.failure);
    }
  }
  take_stock();
  const Time last_start = plan_.window * shard(0).calendar.current();
  const bool left_events = standing_.left_events || standing_.next != kNoWindow;
  if (left_events && limit < last_start + plan_.window) cut_short_at_ = last_start;
}

// Sends each other rank the mail of this one's shards, and takes theirs. Each message also has the
// next window that its sender knows to have events. Returns the first of all those.
WindowNumber ShardedExecutor::swap_mail(WindowNumber next, std::size_t side) {
  const Clock::time_point begun = Clock::now();
  const std::size_t self = ranks_->self();
  const std::size_t count = ranks_->count();
  for (std::size_t step = 1; step < count; ++step) {
    const std::size_t rank = (self + step) % count;
    Message message;
    put(message, next);
    for (const Worker& worker : std::span{workers_}.first(active_)) {
      worker.shard->write_mail(static_cast<ShardId>(most_threads_ + rank), side, message);
    }
    ranks_->send(rank, std::move(message));
  }
  mail_from_ranks_.clear();
  for (std::size_t step = 1; step < count; ++step) {
    const Message& message =
        mail_from_ranks_.emplace_back(ranks_->receive((self + count - step) % count));
    next = std::min(next, MessageReader{message}.get<WindowNumber>());
  }
  // More threads or fewer would not change this wait, so it is no part of what the governor judges.
  const Clock::duration waited = Clock::now() - begun;
  elapsed_ -= waited;
  if (active_ > 1) workers_.front().busy -= waited;
  return next;
}

void ShardedExecutor::collect_mail(std::size_t id, std::size_t side) {
  Shard& own = *workers_[id].shard;
  for (std::size_t other = 1; other < active_; ++other) {
    own.collect_mail(*workers_[(id + other) % active_].shard, side);
  }
  for (const Message& message : mail_from_ranks_) {
    MessageReader reader{message};
    reader.get<WindowNumber>();
    own.read_mail(reader);
  }
}

// Runs on each active thread until the limit or a review. All threads see the same votes, so all
// stop together.
void ShardedExecutor::run_windows(std::size_t id, WindowNumber first, Time limit) {
  Worker& worker = workers_[id];
  Shard& own = *worker.shard;
  // A thread that has failed still comes to the barrier, where the others learn of it.
  const auto attempt = [&](const auto& work) {
    if (worker.failure) return;
    const Clock::time_point begun = active_ > 1 ? Clock::now() : Clock::time_point{};
    try {
      work();
    } catch (...) {
      worker.failure = std::current_exception();
    }
    if (active_ > 1) worker.busy += Clock::now() - begun;
  };
  Vote vote{.next = first};
  for (std::size_t side = 0;; side ^= 1) {
    attempt([&] { vote.next = own.run_window(vote.next, limit, side); });
    ++worker.windows;
    vote = team_->meet(id, {.next = vote.next,
                            .wants_review = needs_review(own),
                            .failed = worker.failure != nullptr});
    if (ranks_ != nullptr && !vote.failed) {
      if (id == 0) attempt([&] { vote.next = swap_mail(vote.next, side); });
      vote.failed = worker.failure != nullptr;
      vote = team_->meet(id, vote);
    }
    if (vote.failed) return;
    attempt([&] { collect_mail(id, side); });
    if (id == 0) standing_.next = vote.next;
    if (vote.wants_review || vote.next == kNoWindow || plan_.window * vote.next >= limit) return;
  }
}

bool ShardedExecutor::needs_review(const Shard& shard) const {
  if (most_threads_ == 1) return false;
  if (forces_threads_) return active_ == 1 ? shard.work > 0 : shard.work >= kForcedWorkPerReview;
  return shard.work >=
         std::max(kLeastWorkPerReview, kWorkPerUnitAndReview * std::ssize(plan_.line));
}

// A unit's cost is its events, at the time that an event took on its thread. So the split corrects
// itself where some events cost more than others, or some cores slower.
void ShardedExecutor::review() {
  Period period{.threads = active_,
                .windows = workers_.front().windows,
                .seconds = in_seconds(std::exchange(elapsed_, {}))};
  std::vector<double> event_costs(active_, 1);
  double most_events_per_second = 0;
  for (std::size_t id = 0; id < active_; ++id) {
    Worker& worker = workers_[id];
    const std::int64_t work = std::exchange(worker.shard->work, 0);
    const double busy = in_seconds(std::exchange(worker.busy, {}));
    worker.windows = 0;
    period.work += work;
    if (busy == 0 || forces_threads_) continue;
    event_costs[id] = busy / static_cast<double>(std::max<std::int64_t>(1, work));
    most_events_per_second = std::max(most_events_per_second, static_cast<double>(work) / busy);
  }
  period.seconds_alone = most_events_per_second > 0
                             ? static_cast<double>(period.work) / most_events_per_second
                             : period.seconds;
  std::vector<double> costs(owners_.size());
  for (const UnitId unit : plan_.line) {
    const std::int64_t work = std::exchange(shard(owners_[unit]).work_of[unit], 0);
    costs[unit] = static_cast<double>(work) * event_costs[owners_[unit]];
  }

  const std::size_t threads =
      team_->grow_to(forces_threads_ ? most_threads_ : governor_.threads_after(period));
  const std::vector<ShardId> owners = split_by_cost(plan_, costs, threads);
  if (threads != active_ ||
      max_shard_cost(owners_, costs) > kLeastGainOfMoving * max_shard_cost(owners, costs)) {
    move_units(owners, threads);
  }
}

void ShardedExecutor::move_units(std::span<const ShardId> owners, std::size_t shards) {
  const WindowNumber current = shard(0).calendar.current();
  for (std::size_t id = 0; id < std::max(active_, shards); ++id) shard(id).calendar.reset(current);
  active_ = shards;
  for (const UnitId unit : plan_.line) {
    shard(owners[unit]).adopt(unit, shard(std::exchange(owners_[unit], owners[unit])));
  }
}

}  // namespace fabricsim::sim
