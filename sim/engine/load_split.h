// Decides how many threads a run uses, and which units each runs, from what has been measured.
// It affects speed only.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/engine/shard.h"

namespace fabricsim::sim {

// Returns each unit's shard. Cuts the plan's line into parts of about equal cost, and never within
// a group.
std::vector<ShardId> split_by_cost(const WindowPlan& plan, std::span<const double> costs,
                                   std::size_t shards);

// Returns the cost of the busiest shard, which all others wait for.
double max_shard_cost(std::span<const ShardId> owners, std::span<const double> costs);

// What was measured between two reviews of the split.
struct Period {
  std::size_t threads = 1;
  std::int64_t windows = 0;
  std::int64_t work = 0;  // In events.
  double seconds = 0;
  double seconds_alone = 0;  // What one thread would have taken.
};

// Chooses how many threads to use, by the work in a window and by what threads have gained so far.
class ThreadGovernor {
 public:
  explicit ThreadGovernor(std::size_t most) : most_{most}, ceiling_{most} {}

  std::size_t threads_after(const Period& period);

 private:
  void judge(const Period& period);

  std::size_t most_;
  std::size_t ceiling_;  // Lower while threads do not pay, as when they have no cores.
  Period trial_;
  double seconds_lowered_ = 0;
  double retry_after_ = 0;
};

}  // namespace fabricsim::sim
