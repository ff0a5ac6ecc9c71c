// The state of a connection, split among the up to three servers that it involves (see
// ConnectionPlan). Each server owns its ends.
#pragma once

#include <cstdint>

#include "sim/base/ring_queue.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

struct SourceEnd {
  Time start = kNotReached;
  Bytes posted;
  Bytes flags;
  std::int64_t messages_posted = 0;
  [[no_unique_address]] RingQueue<Bytes> waiting_for_scale_up;  // What is left of each message.
  bool copying = false;                                         // A slice is leaving the GPU.
  std::uint32_t clear_to_sends_heard = 0;
  std::uint32_t acks_heard = 0;
};

struct RelayEnd {
  std::int64_t messages_forwarded = 0;
  std::int64_t messages_acknowledged = 0;
};

struct DestinationEnd {
  std::int64_t messages_received = 0;
  Time last_received;
  std::uint32_t clear_to_sends_sent = 0;
};

}  // namespace fabricsim::sim
