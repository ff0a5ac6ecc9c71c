#include "sim/engine/load_split.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace fabricsim::sim {
namespace {

// With fewer events in a window, a thread spends too much of it on the barrier and the mail.
constexpr std::int64_t kLeastWorkPerThread = 400;
// Longer than several of the scheduler's time slices.
constexpr double kTrialSeconds = 0.05;
constexpr double kLongestRetrySeconds = 3;

}  // namespace

std::vector<ShardId> split_by_cost(const WindowPlan& plan, std::span<const double> costs,
                                   std::size_t shards) {
  const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
  std::vector<ShardId> owners(costs.size());
  double passed = 0;
  std::size_t shard = 0;
  std::uint32_t last_group = WindowPlan::kAlone;
  for (const UnitId unit : plan.line) {
    const std::uint32_t group = plan.group_of[unit];
    if (total > 0 && (group == WindowPlan::kAlone || group != last_group)) {
      const double middle = (passed + (costs[unit] / 2)) / total;
      shard = std::min(shards - 1, static_cast<std::size_t>(middle * static_cast<double>(shards)));
    }
    owners[unit] = static_cast<ShardId>(shard);
    passed += costs[unit];
    last_group = group;
  }
  return owners;
}

double max_shard_cost(std::span<const ShardId> owners, std::span<const double> costs) {
  std::vector<double> shares(std::ranges::max(owners) + 1);
  for (std::size_t unit = 0; unit < owners.size(); ++unit) shares[owners[unit]] += costs[unit];
  return std::ranges::max(shares);
}

std::size_t ThreadGovernor::threads_after(const Period& period) {
  judge(period);
  const std::int64_t busy = period.work / (period.windows * kLeastWorkPerThread);
  return std::clamp<std::size_t>(busy, 1, ceiling_);
}

// Halves the threads if they gain next to nothing, and tries again after ever longer pauses.
void ThreadGovernor::judge(const Period& period) {
  seconds_lowered_ += period.seconds;
  if (ceiling_ < most_ && seconds_lowered_ >= retry_after_) {
    ceiling_ = std::min(most_, 2 * ceiling_);
    seconds_lowered_ = 0;
  }
  if (period.threads != trial_.threads) trial_ = {.threads = period.threads};
  trial_.seconds += period.seconds;
  trial_.seconds_alone += period.seconds_alone;
  if (trial_.threads == 1 || trial_.seconds < kTrialSeconds) return;

  const Period trial = std::exchange(trial_, {});
  const double least_gain = std::max(1.0, static_cast<double>(trial.threads) / 4);
  if (trial.seconds_alone >= least_gain * trial.seconds) {
    if (ceiling_ == most_) retry_after_ = 0;
    return;
  }
  ceiling_ = trial.threads / 2;
  seconds_lowered_ = 0;
  retry_after_ = std::clamp(4 * retry_after_, kTrialSeconds, kLongestRetrySeconds);
}

}  // namespace fabricsim::sim
