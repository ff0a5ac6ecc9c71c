// The control events or far packets that wait for one unit, earliest first. The heap holds only
// keys, so the contents never move, and it picks a child without a branch.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/engine/event.h"

namespace fabricsim::sim {

// A control event with its stamp, or a packet with its inlet.
template <class Content>
struct Dated {
  Time time;
  std::uint64_t rank = 0;
  Content content;
};

template <class Content>
class DatedQueue {
 public:
  // Returns kNever if the queue is empty.
  [[nodiscard]] Time first_time() const { return first_time_; }

  [[gnu::always_inline]] void push(Time time, std::uint64_t rank, const Content& content) {
    add(time, rank) = content;
  }

  Dated<Content> pop() {
    Key* const keys = keys_.data();
    const Key first = keys[0];
    const std::size_t size = --size_;
    const Key last = keys[size];
    // The hole sinks to the bottom, from where the last key seldom has to rise.
    std::size_t hole = 0;
    for (std::size_t child = 1; child < size; child = (2 * hole) + 1) {
      const std::size_t sibling = std::min(child + 1, size - 1);
      child += keys[sibling].order() < keys[child].order() ? 1 : 0;
      keys[hole] = keys[child];
      hole = child;
    }
    rise(hole, last);
    keys[size].slot = first.slot;
    first_time_ = size > 0 ? keys[0].time : kNever;
    prefetch(&contents_[keys[0].slot]);
    return {first.time, first.rank, contents_[first.slot]};
  }

 private:
  struct Key {
    Time time{};
    std::uint64_t rank = 0;
    std::size_t slot = 0;

    [[nodiscard]] Uint128 order() const {
      return (static_cast<Uint128>(time.count()) << 64) | rank;
    }
  };

  // Returns the place for the content, which the caller can then build there.
  [[gnu::noinline]] Content& add(Time time, std::uint64_t rank) {
    // Beyond the heap, `keys_` lists the free slots.
    if (size_ == keys_.size()) [[unlikely]] {
      keys_.push_back({.slot = size_});
      contents_.emplace_back();
    }
    const std::size_t slot = keys_[size_].slot;
    rise(size_++, {time, rank, slot});
    first_time_ = std::min(first_time_, time);
    return contents_[slot];
  }

  void rise(std::size_t hole, Key key) {
    for (; hole > 0 && key.order() < keys_[(hole - 1) / 2].order(); hole = (hole - 1) / 2) {
      keys_[hole] = keys_[(hole - 1) / 2];
    }
    keys_[hole] = key;
  }

  Time first_time_ = kNever;
  std::size_t size_ = 0;
  std::vector<Key> keys_;
  std::vector<Content> contents_;
};

}  // namespace fabricsim::sim
