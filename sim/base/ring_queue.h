// A small first-in first-out queue that allocates nothing until it is used. std::deque takes
// over 600 bytes when empty, and there is a queue per port and per queue pair.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>

#include "sim/base/cache.h"

namespace fabricsim::sim {

template <class T>
class RingQueue {
 public:
  [[nodiscard]] bool empty() const { return head_ == tail_; }
  [[nodiscard]] std::uint32_t size() const { return tail_ - head_; }
  T& front() { return slots_[head_ & (capacity_ - 1)]; }
  T& operator[](std::uint32_t place) { return slots_[(head_ + place) & (capacity_ - 1)]; }
  const T& operator[](std::uint32_t place) const {
    return slots_[(head_ + place) & (capacity_ - 1)];
  }
  T pop() { return take(); }
  // Pops the first item without copying it. The reference is valid until the next push.
  T& take() { return slots_[head_++ & (capacity_ - 1)]; }

  // Removes the first `count` items.
  void drop(std::uint32_t count) { head_ += count; }

  // The same items, for a loop that keeps what finds them in registers. It is valid until the queue
  // grows.
  struct View {
    T* slots;
    std::uint32_t head;
    std::uint32_t mask;

    T& operator[](std::uint32_t place) const { return slots[(head + place) & mask]; }
  };
  View view() { return {slots_.get(), head_, capacity_ - 1}; }
  void reserve(std::uint32_t count) {
    if (count > capacity_) grow(std::bit_ceil(count));
  }
  // Adds items at the back. They hold stale data until the caller fills them.
  void extend(std::uint32_t count) {
    reserve(size() + count);
    tail_ += count;
  }

  // The prefetch functions help long queues, whose ends move through memory that has left the
  // cache. prefetch_front() and prefetch_back() need a queue that has held an item.
  void prefetch_front() const { prefetch(&(*this)[kItemsAhead]); }
  void prefetch_ends() const {
    prefetch_at(0);
    prefetch_at(kItemsAhead - 1);
    prefetch_at(size());
  }
  // Prefetches the slot at index `place`, which may be beyond the last item.
  void prefetch_at(std::uint32_t place) const {
    if (capacity_ > 0) prefetch(&(*this)[place]);
  }
  void prefetch_back() const { prefetch(&(*this)[size() + kItemsAhead]); }

  void push(const T& item) { append() = item; }
  // Adds an item at the back and returns it. It holds stale data until the caller fills it.
  T& append() {
    if (size() == capacity_) [[unlikely]] {
      grow(std::max(2U, 2 * capacity_));
    }
    return slots_[tail_++ & (capacity_ - 1)];
  }

 private:
  using Slots = T[];  // NOLINT(modernize-avoid-c-arrays): the length is known only at run time.

  static constexpr std::uint32_t kItemsAhead = 2 + (kCacheLine / sizeof(T));

  [[gnu::noinline]] void grow(std::uint32_t capacity) {
    const std::uint32_t count = size();

    auto slots = std::make_unique<Slots>(capacity);
    for (std::uint32_t i = 0; i < count; ++i) slots[i] = pop();
    slots_ = std::move(slots);
    capacity_ = capacity;
    head_ = 0;
    tail_ = count;
  }

  std::unique_ptr<Slots> slots_;
  std::uint32_t capacity_ = 0;  // Zero or a power of two.
  std::uint32_t head_ = 0;
  std::uint32_t tail_ = 0;
};

}  // namespace fabricsim::sim
