#include "sim/engine/beacon.h"

namespace fabricsim::sim {

void Beacon::raise_to(std::uint64_t count) {
  count_ = count;
  if (!has_sleeper_) return;
  // The sleeper holds the lock from its last look at the count until it sleeps.
  mutex_.lock();
  mutex_.unlock();
  raised_.notify_one();
}

void Beacon::wait_for(std::uint64_t count, Clock::duration patience) {
  const auto is_raised = [&] { return count_ >= count; };
  if (is_raised()) return;
  for (const Clock::time_point end = Clock::now() + patience; Clock::now() < end;) {
    if (is_raised()) return;
  }
  std::unique_lock lock{mutex_};
  has_sleeper_ = true;
  raised_.wait(lock, is_raised);
  has_sleeper_ = false;
}

}  // namespace fabricsim::sim
