// The events that wait for one unit, except the packets in its inboxes.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/engine/dated_queue.h"
#include "sim/engine/timer_queue.h"

namespace fabricsim::sim {

template <class Model>
struct alignas(kCacheLine) Agenda {
  TimerQueue timers;
  Time own_timer = kNever;   // The first of the timers that the unit keeps for itself. See unit.h.
  std::uint64_t posted = 0;  // Control events that the unit has sent.
  DatedQueue<typename Model::ControlEvent> controls;
  DatedQueue<typename Model::Packet> far_packets;  // Sent from beyond the ring.

  [[nodiscard]] Time next_time() const {
    return std::min({timers.empty() ? kNever : timers.next_time(), own_timer, controls.first_time(),
                     far_packets.first_time()});
  }
};

}  // namespace fabricsim::sim
