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

}  // namespace

ShardedExecutor::ShardedExecutor(WindowPlan plan, Execution execution, ThreadTeam& team,
                                 std::vector<ShardId> fixed_owners)
    : plan_{std::move(plan)},
      most_threads_{std::max<std::size_t>(
          1, std::min({execution.threads, plan_.line.size(), ThreadTeam::kLargest}))},
      forces_threads_{execution.forces_threads},
      owners_(plan_.line.size()),
      governor_{most_threads_},
      team_{&team} {
  if (fixed_owners.empty()) return;
  owners_ = std::move(fixed_owners);
  active_ = std::ranges::max(owners_) + std::size_t{1};
  most_threads_ = 1;  // This rules out reviews.
  if (team.grow_to(active_) < active_) throw std::runtime_error{"the system refused a thread"};
}

void ShardedExecutor::share_out(std::size_t count, const RangeWork& work) {
  team_->share_out(active_, count, work);
}

Shard& ShardedExecutor::shard(std::size_t id) {
  while (workers_.size() <= id) {
    workers_.push_back(
        {make_shard(static_cast<ShardId>(workers_.size()), std::max(most_threads_, active_))});
  }
  return *workers_[id].shard;
}

WindowNumber ShardedExecutor::next_window() const {
  WindowNumber next = kNoWindow;
  for (const Worker& worker : workers_) next = std::min(next, worker.shard->calendar.next());
  return next;
}

std::optional<Time> ShardedExecutor::next_time() const {
  if (cut_short_at_) return cut_short_at_;
  const WindowNumber next = next_window();
  return next == kNoWindow ? std::nullopt : std::optional{plan_.window * next};
}

Time ShardedExecutor::last_event_time() const {
  Time last;
  for (const Worker& worker : workers_) last = std::max(last, worker.shard->last_event_time);
  return last;
}

void ShardedExecutor::run_until(Time limit) {
  while (!cut_short_at_ && next_time().value_or(limit) < limit) {
    if (std::ranges::any_of(workers_,
                            [&](const Worker& each) { return needs_review(*each.shard); })) {
      review();
    }
    const WindowNumber first = next_window();
    const Clock::time_point begun = Clock::now();
    team_->run(active_, [&](std::size_t id) { run_windows(id, first, limit); });
    elapsed_ += Clock::now() - begun;

    bool left_events = next_window() != kNoWindow;
    for (const Worker& worker : workers_) {
      if (worker.failure) std::rethrow_exception(worker.failure);
      left_events = left_events || worker.shard->left_events;
    }
    const Time last_start = plan_.window * shard(0).calendar.current();
    if (left_events && limit < last_start + plan_.window) cut_short_at_ = last_start;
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
    if (vote.failed) return;
    attempt([&] {
      for (std::size_t other = 1; other < active_; ++other) {
        own.collect_mail(*workers_[(id + other) % active_].shard, side);
      }
    });
    if (vote.wants_review || vote.next == kNoWindow || plan_.window * vote.next >= limit) return;
  }
}

bool ShardedExecutor::needs_review(const Shard& shard) const {
  if (most_threads_ == 1) return false;
  if (forces_threads_) return active_ == 1 ? shard.work > 0 : shard.work >= kForcedWorkPerReview;
  return shard.work >= std::max(kLeastWorkPerReview, kWorkPerUnitAndReview * std::ssize(owners_));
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
  for (UnitId unit = 0; unit < owners_.size(); ++unit) {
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
  for (UnitId unit = 0; unit < owners_.size(); ++unit) {
    shard(owners[unit]).adopt(unit, shard(std::exchange(owners_[unit], owners[unit])));
  }
}

}  // namespace fabricsim::sim
