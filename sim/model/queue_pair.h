// The two ends of a reliable RDMA connection. They cut and check packets; the NIC sends them.
#pragma once

#include <algorithm>

#include "sim/config.h"
#include "sim/model/packet.h"
#include "sim/model/ring_queue.h"

namespace fabricsim::sim {

class SendQueue {
 public:
  // `header` holds the fields that all of its packets share.
  explicit SendQueue(const Packet& header) : next_{header} {}

  [[nodiscard]] bool has_data() const { return !writes_.empty(); }
  [[nodiscard]] bool all_acknowledged() const {
    return !has_data() && acknowledged_ == next_.sequence;
  }
  [[nodiscard]] Time last_ack() const { return last_ack_; }

  void post(Piece write) { writes_.push(write); }

  Packet next_packet(const TransportConfig& transport) {
    Piece& write = writes_.front();
    const Bytes payload = std::min(write.size, transport.mtu);
    write.size -= payload;
    Packet packet = next_;
    packet.buffer_bytes = static_cast<std::uint16_t>((payload + transport.header).count());
    next_.sequence = (next_.sequence + 1U) & Packet::kSequenceMask;
    const bool ends_write = write.size == Bytes{};
    if (ends_write) packet.ends_message = writes_.pop().ends_message;
    if (ends_write || ++unrequested_ == transport.ack_every) {
      packet.wants_ack = true;
      unrequested_ = 0;
    }
    return packet;
  }

  void on_ack(Time now, const Packet& ack) {
    acknowledged_ = ack.sequence;
    last_ack_ = now;
  }

 private:
  Packet next_;
  RingQueue<Piece> writes_;
  std::uint32_t unrequested_ = 0;  // Packets since the last that asked for an ACK.
  std::uint32_t acknowledged_ = 0;
  Time last_ack_;
};

class ReceiveQueue {
 public:
  explicit ReceiveQueue(const Packet& reply_header) : reply_{reply_header} {}

  // Everything after a gap is discarded, and nothing is sent again.
  [[nodiscard]] bool accept(const Packet& packet) {
    broken_ = broken_ || packet.sequence != reply_.sequence;
    if (broken_) return false;
    reply_.sequence = (reply_.sequence + 1U) & Packet::kSequenceMask;
    messages_ += packet.ends_message ? 1 : 0;
    return true;
  }

  // Its sequence number is the next one expected.
  [[nodiscard]] Packet reply(PacketKind kind, Bytes size) const {
    Packet packet = reply_;
    packet.kind = kind;
    packet.buffer_bytes = static_cast<std::uint16_t>(size.count());
    return packet;
  }

  [[nodiscard]] std::int64_t messages() const { return messages_; }

 private:
  Packet reply_;
  std::int64_t messages_ = 0;
  bool broken_ = false;  // Or the gap would seem to close when sequence numbers wrap.
};

}  // namespace fabricsim::sim
