// Turns RDMA writes into packets.
#pragma once

#include <algorithm>

#include "sim/api/config.h"
#include "sim/base/ring_queue.h"
#include "sim/model/control_event.h"
#include "sim/model/packet.h"

namespace fabricsim::sim {

// What sets a packet apart from its queue pair's header.
struct Segment {
  Bytes size;
  Label label;

  // Amends a copy of the queue pair's header: see engine/unit.h.
  void operator()(Packet& packet) const {
    packet.set_size(size);
    packet.label = label;
  }
};

// Takes the place of a Segment for a packet that is already complete.
struct Whole : Unamended {
  explicit Whole(const Packet& packet) : size{packet.size()}, label{packet.label} {}

  Bytes size;
  Label label;
};

// Cuts writes into packets.
class Segmenter {
 public:
  Segmenter() = default;
  explicit Segmenter(std::uint32_t first_sequence) : sequence_{first_sequence} {}

  [[nodiscard]] bool has_data() const { return !writes_.empty(); }
  [[nodiscard]] std::uint32_t next_sequence() const { return sequence_ & Label::kSequenceMask; }

  void post(MessagePart write) { writes_.push(write); }
  void prefetch_next() const { writes_.prefetch_ends(); }

  Segment cut(const TransportConfig& transport) {
    MessagePart& write = writes_.front();
    const Bytes payload = std::min(write.size, transport.mtu);
    write.size -= payload;
    const bool ends_write = write.size == Bytes{};
    const bool ends_message = ends_write && writes_.take().ends_message;
    const bool wants_ack = ends_write || ++unrequested_ == transport.ack_every;
    if (wants_ack) unrequested_ = 0;
    return {payload + transport.header, {PacketKind::data, sequence_++, wants_ack, ends_message}};
  }

 private:
  RingQueue<MessagePart> writes_;
  std::uint32_t sequence_ = 0;
  std::uint32_t unrequested_ = 0;  // Packets since the last that asked for an ACK.
};

}  // namespace fabricsim::sim
