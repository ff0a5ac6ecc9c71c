// What the units know of why traffic has stopped.
#pragma once

#include <vector>

#include "sim/model/packet.h"

namespace fabricsim::sim {

// A switch's queue that has packets.
struct WaitingQueue {
  Endpoint port;
  TrafficClass traffic_class = 0;
  bool held = false;
  std::vector<PortId> ingresses;  // Where the packets that it holds came in.
};

// A queue pair whose retries are exhausted.
struct RetriesExhausted {
  Time time;
  QueuePairId queue_pair = 0;
  auto operator<=>(const RetriesExhausted&) const = default;
};

struct Stall {
  std::vector<WaitingQueue> queues;
  std::vector<RetriesExhausted> retries_exhausted;
};

}  // namespace fabricsim::sim
