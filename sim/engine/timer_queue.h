// One unit's timers, as a sorted array. A port that keeps sending full packets sets the latest
// timer of all, and one that sends an ACK the earliest, so most insertions move next to nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "sim/engine/event.h"

namespace fabricsim::sim {

class TimerQueue {
 public:
  TimerQueue() = default;
  TimerQueue(const TimerQueue&) = delete;  // It points into itself.
  TimerQueue& operator=(const TimerQueue&) = delete;
  ~TimerQueue() = default;

  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] bool has_due(Time time) const {
    return *head_ <= key_of(time, std::numeric_limits<TimerId>::max());
  }
  [[nodiscard]] Time next_time() const {
    return origin_ + Time{static_cast<std::int64_t>(*head_ >> kIdBits)};
  }
  TimerId pop() { return static_cast<TimerId>(*head_++); }
  void clear() { head_ = tail_; }

  void prefetch_next() const { prefetch(head_); }

  // Keys hold 48 bits of time, so they count from a recent origin. No timer may precede `now`.
  void keep_up_with(Time now) {
    if (now - origin_ < kLongestLag) return;
    for (Key& key : std::span{head_, tail_}) key -= key_of(now, 0);
    origin_ = now;
  }

  void push(Time time, TimerId id) {
    const Key key = key_of(time, id);
    if (head_ == keys_.data() || tail_ == last_) [[unlikely]] {
      make_room();
    }
    // The middle key ends either search.
    Key* at = nullptr;
    if (key < head_[static_cast<std::size_t>(tail_ - head_) / 2]) {
      for (at = --head_; at[1] < key; ++at) at[0] = at[1];
    } else {
      for (at = tail_++; at[-1] > key; --at) at[0] = at[-1];
      *tail_ = kSentinel;
    }
    *at = key;
  }

 private:
  using Key = std::uint64_t;
  static constexpr int kIdBits = std::numeric_limits<TimerId>::digits;
  static constexpr Key kSentinel = std::numeric_limits<Key>::max();
  static constexpr Time kLongestLag{std::int64_t{1} << 45};

  [[nodiscard]] Key key_of(Time time, TimerId id) const {
    return (static_cast<Key>((time - origin_).count()) << kIdBits) | id;
  }

  // Leaves a quarter of the array before the keys, and more after them.
  [[gnu::noinline]] void make_room() {
    const std::ptrdiff_t count = tail_ - head_;
    const std::ptrdiff_t first = head_ - keys_.data();
    keys_.resize(std::max<std::size_t>(keys_.size(), 4 * (count + 2)));
    head_ = &keys_[keys_.size() / 4];
    tail_ = head_ + count;
    last_ = &keys_.back();
    std::memmove(head_, &keys_[first], (count + 1) * sizeof(Key));
  }

  std::vector<Key> keys_{kSentinel};
  Key* head_ = keys_.data();
  Key* tail_ = head_;  // It always holds the sentinel.
  Key* last_ = head_;
  Time origin_;
};

}  // namespace fabricsim::sim
