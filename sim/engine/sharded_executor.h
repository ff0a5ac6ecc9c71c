// The part of the window executor that knows no model: it takes shards through the windows, each on
// a thread, swaps their mail with other ranks, and now and then reviews how units are split between
// threads.
#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/engine/executor.h"
#include "sim/engine/load_split.h"
#include "sim/engine/rank_share.h"
#include "sim/engine/thread_team.h"

namespace fabricsim::sim {

class ShardedExecutor : public Executor {
 public:
  [[nodiscard]] std::optional<Time> next_time() const final;
  [[nodiscard]] Time last_event_time() const final { return standing_.last_event; }
  // Throws what a unit throws, on whichever thread. The run cannot go on after that. All ranks must
  // call it with the same limits.
  void run_until(Time limit) final;

  void share_out(std::size_t count, const RangeWork& work) final;

 protected:
  // `team` and what `share` points to must outlive the executor. It starts with one shard, and
  // splits the units as it measures.
  ShardedExecutor(WindowPlan plan, Execution execution, ThreadTeam& team, RankShare share);

  void expect_event_at(Time time);
  [[nodiscard]] const WindowPlan& plan() const { return plan_; }
  // By unit. The ids after those of the threads stand for the ranks, each for all its units.
  [[nodiscard]] std::span<const ShardId> owners() const { return owners_; }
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

  // How far the whole model has come, over all shards and ranks.
  struct Standing {
    WindowNumber next = kNoWindow;
    Time last_event;
    bool left_events = false;

    void merge(const Standing& other);
  };

  virtual std::unique_ptr<Shard> make_shard(ShardId id, std::size_t most_shards) = 0;

  void take_stock();
  WindowNumber swap_mail(WindowNumber next, std::size_t side);
  void collect_mail(std::size_t id, std::size_t side);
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
  Ranks* ranks_;
  Standing standing_;
  std::vector<Message> mail_from_ranks_;  // Of the last window.
};

}  // namespace fabricsim::sim
