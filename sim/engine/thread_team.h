// Threads that run one task together, and meet at barriers within it.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "sim/engine/beacon.h"
#include "sim/engine/calendar.h"
#include "sim/engine/range_work.h"

namespace fabricsim::sim {

// What each thread brings to a barrier. All leave it with the least window, and every flag.
struct Vote {
  WindowNumber next = kNoWindow;
  bool wants_review = false;
  bool failed = false;

  void merge(const Vote& other) {
    next = std::min(next, other.next);
    wants_review = wants_review || other.wants_review;
    failed = failed || other.failed;
  }
};

class ThreadTeam {
 public:
  static constexpr std::size_t kMostRounds = 12;
  static constexpr std::size_t kLargest = std::size_t{1} << kMostRounds;

  // How long a thread spins before it sleeps. This covers the usual difference between two threads'
  // windows, and the recording between stretches.
  static constexpr std::chrono::microseconds kUsualPatience{300};

  explicit ThreadTeam(Clock::duration patience = kUsualPatience);
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;
  ~ThreadTeam();

  // Starts threads until the team has `members`. Returns how many it may use, which is fewer if the
  // system refuses a thread.
  std::size_t grow_to(std::size_t members);
  // Calls task(member), which must not throw, on the first `members`. The caller is member 0.
  void run(std::size_t members, const std::function<void(std::size_t)>& task);
  // Shares out [0, count) among the first `members`. Throws what `work` throws.
  void share_out(std::size_t members, std::size_t count, const RangeWork& work);
  // The barrier. Every member of a task must call it equally often. Returns the merged votes.
  Vote meet(std::size_t member, Vote vote);

 private:
  struct Round {
    Beacon arrived;
    std::array<Vote, 2> votes;  // A thread can be one meeting ahead of another, and no more.
  };
  struct Member {
    Beacon started;
    Beacon finished;
    std::array<Round, kMostRounds> rounds;
    std::uint64_t tasks_given = 0;
    std::uint64_t meetings = 0;
    std::thread thread;
  };

  void serve(Member& self, std::size_t member);

  Clock::duration patience_;
  std::vector<std::unique_ptr<Member>> members_;
  const std::function<void(std::size_t)>* task_ = nullptr;  // Null tells the threads to end.
  std::size_t active_ = 1;
};

}  // namespace fabricsim::sim
