// Sends a port's PAUSE and credit frames, which nothing holds back and nothing loses.
#pragma once

#include <algorithm>

#include "sim/model/link/transmitter.h"

namespace fabricsim::sim {

struct FlowControlFrame {
  PacketKind kind = PacketKind::pause;
  Bytes size{};
  std::int64_t value = 0;          // See PacketKind.
  TrafficClass traffic_class = 0;  // Of credits.

  // Amends an empty packet: see engine/unit.h.
  void operator()(auto& packet) const {
    packet.label = {kind, value};
    packet.set_size(size);
    if constexpr (requires { packet.traffic_class; }) packet.traffic_class = traffic_class;
  }
};

class FlowControlSender {
 public:
  // `delay` runs from the end of a frame until the peer obeys it.
  explicit FlowControlSender(Time delay) : delay_{delay} {}

  // A frame with a size needs the transmitter to be free. One without does not use it.
  template <class Packet>
  void send(auto& outbox, Time now, Transmitter& transmitter, FlowControlFrame frame) {
    if (frame.size == Bytes{}) {
      // Frames of no length still arrive in the order in which they left.
      last_frame_ = std::max(now, last_frame_ + 1_ps);
    } else {
      transmitter.occupy(now, frame.size);
      last_frame_ = transmitter.free_at();
    }
    const Wire& wire = transmitter.wire();
    outbox.send(last_frame_ + delay_, wire.peer, static_cast<Inlet>(wire.inlet + 1), Packet{},
                frame);
  }

 private:
  Time delay_;
  Time last_frame_ = kNotReached;
};

}  // namespace fabricsim::sim
