// One unit's timers, as a sorted array. A port that keeps sending full packets sets the latest
// timer of all, and one that sends an ACK the earliest, so most insertions move next to nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "sim/engine/event.h"

namespace fabricsim::sim {

class TimerQueue {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }

  // Far beyond the end of any window when there is no timer.
  [[nodiscard]] Time next_time() const {
    return origin_ + Time{static_cast<std::int64_t>(keys_[head_] >> kIdBits)};
  }

  TimerId pop() { return static_cast<TimerId>(keys_[head_++]); }

  // Keys hold 48 bits of time, so they count from a recent origin. No timer may precede it.
  void move_origin(Time origin) {
    const std::uint64_t shift = static_cast<std::uint64_t>((origin - origin_).count()) << kIdBits;
    for (std::size_t i = head_; i < tail_; ++i) keys_[i] -= shift;
    origin_ = origin;
  }

  void push(Time time, TimerId id) {
    const std::uint64_t key =
        (static_cast<std::uint64_t>((time - origin_).count()) << kIdBits) | id;
    if (head_ > 0 && key < keys_[(head_ + tail_) / 2]) {
      std::size_t at = --head_;
      for (; keys_[at + 1] < key; ++at) keys_[at] = keys_[at + 1];
      keys_[at] = key;
      return;
    }
    if (tail_ + 1 == keys_.size()) make_room();
    std::size_t at = tail_++;
    keys_[tail_] = kSentinel;
    for (; at > head_ && keys_[at - 1] > key; --at) keys_[at] = keys_[at - 1];
    keys_[at] = key;
  }

 private:
  static constexpr int kIdBits = 16;
  static constexpr std::uint64_t kSentinel = std::numeric_limits<std::uint64_t>::max();

  [[gnu::noinline]] void make_room() {
    const std::size_t count = tail_ - head_;
    if (head_ > 0) std::copy_n(&keys_[head_], count + 1, keys_.begin());
    keys_.resize(std::max(keys_.size(), 4 * (count + 1)));
    head_ = 0;
    tail_ = count;
  }

  std::vector<std::uint64_t> keys_{kSentinel};  // keys_[tail_] is always the sentinel.
  std::size_t head_ = 0;
  std::size_t tail_ = 0;
  Time origin_;
};

}  // namespace fabricsim::sim
