// The events that wait for one unit, except the packets in its inboxes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "sim/engine/event.h"
#include "sim/engine/timer_queue.h"

namespace fabricsim::sim {

// A control event with its stamp, or a packet with its inlet.
template <class Content>
struct Dated {
  Time time;
  std::uint64_t rank = 0;
  Content content;

  bool operator>(const Dated& other) const {
    return time != other.time ? time > other.time : rank > other.rank;
  }
};

template <class Content>
Time first_time(const EarliestFirst<Dated<Content>>& heap) {
  return heap.empty() ? kNever : heap.top().time;
}

template <class Model>
struct alignas(kCacheLine) Agenda {
  TimerQueue timers;
  EarliestFirst<Dated<typename Model::ControlEvent>> controls;
  EarliestFirst<Dated<typename Model::Packet>> far_packets;  // Sent from beyond the ring.
  std::uint64_t posted = 0;  // Control events that the unit has sent.

  [[nodiscard]] Time next_time() const {
    return std::min({timers.empty() ? kNever : timers.next_time(), first_time(controls),
                     first_time(far_packets)});
  }
};

}  // namespace fabricsim::sim
