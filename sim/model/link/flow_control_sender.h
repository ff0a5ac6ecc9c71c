// Sends a port's PAUSE and credit frames, which nothing holds back and nothing loses.
#pragma once

#include <algorithm>

#include "sim/model/link/transmitter.h"

namespace fabricsim::sim {

class FlowControlSender {
 public:
  // `delay` runs from the end of a frame until the peer obeys it.
  explicit FlowControlSender(Time delay) : delay_{delay} {}

  // A frame with a size needs the transmitter to be free. One without does not use it.
  void send(auto& outbox, Time now, Transmitter& transmitter, const auto& frame) {
    if (frame.size() == Bytes{}) {
      // Frames of no length still arrive in the order in which they left.
      last_frame_ = std::max(now, last_frame_ + 1_ps);
    } else {
      transmitter.occupy(now, frame.size());
      last_frame_ = transmitter.free_at();
    }
    const Wire& wire = transmitter.wire();
    outbox.send(last_frame_ + delay_, wire.peer, static_cast<Inlet>(wire.inlet + 1), frame,
                Unamended{});
  }

 private:
  Time delay_;
  Time last_frame_ = kNotReached;
};

template <class P>
P flow_control_frame(PacketKind kind, Bytes size, std::int64_t value) {
  P frame{};
  frame.label = {kind, value};
  frame.set_size(size);
  return frame;
}

}  // namespace fabricsim::sim
