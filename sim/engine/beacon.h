// A count that one thread raises and one other waits for.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "sim/engine/event.h"

namespace fabricsim::sim {

using Clock = std::chrono::steady_clock;

class alignas(kCacheLine) Beacon {
 public:
  // What was written before this can be read after the wait for it.
  void raise_to(std::uint64_t count);
  // Spins for at most `patience`, as waking takes longer than most waits. Then it sleeps, as the
  // other thread may need this core.
  void wait_for(std::uint64_t count, Clock::duration patience);

 private:
  std::atomic<std::uint64_t> count_ = 0;
  std::atomic<bool> has_sleeper_ = false;
  std::mutex mutex_;
  std::condition_variable raised_;
};

}  // namespace fabricsim::sim
