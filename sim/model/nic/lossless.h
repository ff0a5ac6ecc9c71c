// The two ends of a queue pair on a network that loses and reorders nothing, and has no congestion
// control. They only cut and count packets.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/model/nic/segmenter.h"

namespace fabricsim::sim {

struct LosslessSender {
  Packet header;
  Segmenter unsent{};
  std::uint32_t acknowledged = 0;  // The sequence number that the last ACK expects.
  PortId port = 0;
  Time last_ack{};
  std::int64_t messages = 0;  // Those that are acknowledged.

  // Here an ACK says itself whether it ends a message.
  void on_ack(Time now, Label ack) {
    acknowledged = ack.sequence();
    last_ack = now;
    messages += ack.ends_message() ? 1 : 0;
  }

  [[nodiscard]] std::int64_t messages_acknowledged() const { return messages; }

  // Returns when the last ACK came back, or kNotReached if one is still to come.
  [[nodiscard]] Time finish() const {
    return !unsent.has_data() && acknowledged == unsent.next_sequence() ? last_ack : kNotReached;
  }
};

struct LosslessReceiver {
  Packet header;  // The fields that all of its replies share.
  PortId port = 0;
  std::int64_t messages = 0;

  // Returns the label of the ACK, if the packet asks for one. The end of a message always does.
  std::optional<Label> on_data(Label data) {
    if (!data.wants_ack()) return std::nullopt;
    messages += data.ends_message() ? 1 : 0;
    return Label{PacketKind::ack, data.sequence() + 1, false, data.ends_message()};
  }

  [[nodiscard]] std::int64_t messages_received() const { return messages; }
};

}  // namespace fabricsim::sim
