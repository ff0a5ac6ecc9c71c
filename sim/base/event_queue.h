// A queue of timed events. Those of one time come out in the order in which they went in.
//
// It is quick where runs of events have the same time, as when the ranks of a group go on together:
// such a run takes one place in the heap.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <queue>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::sim {

template <class Event>
class EventQueue {
 public:
  // Returns kEndOfTime if the queue is empty.
  [[nodiscard]] Time next_time() const {
    if (current_ != kNone) return now_;
    return runs_.empty() ? kEndOfTime : runs_.top().time;
  }
  [[nodiscard]] bool empty() const { return current_ == kNone && runs_.empty(); }

  // `time` must not be before that of the last event that was popped.
  void push(Time time, const Event& event) {
    if (free_ == kNone) {
      free_ = static_cast<std::uint32_t>(cells_.size());
      cells_.emplace_back();
    }
    const std::uint32_t cell = free_;
    free_ = cells_[cell].next;
    cells_[cell] = {event, kNone};
    if (last_ != kNone && time == last_time_) {
      cells_[last_].next = cell;
    } else {
      runs_.push({time, next_sequence_++, cell});
    }
    last_ = cell;
    last_time_ = time;
  }

  // The queue must not be empty.
  Event pop() {
    if (current_ == kNone) {
      now_ = runs_.top().time;
      current_ = runs_.top().first;
      runs_.pop();
    }
    const std::uint32_t cell = current_;
    current_ = cells_[cell].next;
    cells_[cell].next = free_;
    free_ = cell;
    if (cell == last_) last_ = kNone;
    return cells_[cell].event;
  }

 private:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  struct Cell {
    Event event{};
    std::uint32_t next = kNone;  // In its run, or among the free cells.
  };
  struct Run {
    Time time;
    std::uint64_t sequence = 0;
    std::uint32_t first = 0;

    bool operator>(const Run& other) const {
      return time != other.time ? time > other.time : sequence > other.sequence;
    }
  };

  std::vector<Cell> cells_;
  std::priority_queue<Run, std::vector<Run>, std::greater<>> runs_;
  std::uint64_t next_sequence_ = 0;
  std::uint32_t free_ = kNone;
  std::uint32_t current_ =
      kNone;                    // The rest of the run that is being popped, whose time is `now_`.
  std::uint32_t last_ = kNone;  // The cell that was pushed last, unless it has been popped.
  Time now_;
  Time last_time_;
};

}  // namespace fabricsim::sim
