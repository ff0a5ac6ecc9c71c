// The part of the window executor that knows no model: it takes shards through the windows, each on
// a thread, and now and then reviews how units are split between them.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/engine/executor.h"
#include "sim/engine/load_split.h"
#include "sim/engine/thread_team.h"

namespace fabricsim::sim {

class ShardedExecutor : public Executor {
 public:
  [[nodiscard]] std::optional<Time> next_time() const final;
  [[nodiscard]] Time last_event_time() const final;
  // Throws what a unit throws, on whichever thread. The run cannot go on after that.
  void run_until(Time limit) final;

  void share_out(std::size_t count, const RangeWork& work) final;

 protected:
  // `team` must outlive the executor. With `fixed_owners`, which gives each unit's shard, no unit
  // ever moves. Without, the executor starts with one shard, and splits the units as it measures.
  ShardedExecutor(WindowPlan plan, Execution execution, ThreadTeam& team,
                  std::vector<ShardId> fixed_owners);

  [[nodiscard]] const WindowPlan& plan() const { return plan_; }
  [[nodiscard]] std::span<const ShardId> owners() const { return owners_; }  // By unit.
  // Returns the shard, after making it and those before it if they do not exist yet.
  Shard& shard(std::size_t id);

 private:
  struct Worker {  // NOLINT(clang-analyzer-optin.performance.Padding)
    std::unique_ptr<Shard> shard;
    // The rest is written in every window, and other threads read the line above.
    alignas(kCacheLine) Clock::duration busy{};  // This and `windows` count from the last review.
    std::int64_t windows = 0;
    std::exception_ptr failure{};
  };

  virtual std::unique_ptr<Shard> make_shard(ShardId id, std::size_t most_shards) = 0;

  [[nodiscard]] WindowNumber next_window() const;
  void run_windows(std::size_t id, WindowNumber first, Time limit);
  [[nodiscard]] bool needs_review(const Shard& shard) const;
  void review();
  void move_units(std::span<const ShardId> owners, std::size_t shards);

  WindowPlan plan_;
  std::size_t most_threads_;
  bool forces_threads_;
  std::vector<ShardId> owners_;
  std::vector<Worker> workers_;
  std::size_t active_ = 1;  // The other shards own nothing.
  ThreadGovernor governor_;
  Clock::duration elapsed_{};         // Spent running windows since the last review.
  std::optional<Time> cut_short_at_;  // The window in which a limit fell, if events were left.
  ThreadTeam* team_;
};

}  // namespace fabricsim::sim
