// The two ends of an RDMA connection that loses nothing. They cut and count packets; the NIC sends.
#pragma once

#include <algorithm>

#include "sim/api/config.h"
#include "sim/base/ring_queue.h"
#include "sim/model/control_event.h"
#include "sim/model/packet.h"

namespace fabricsim::sim {

inline void address(Packet& header, const Network& network, Endpoint to) {
  const Link& link = network.link_at(to);
  header.leaf = network.switch_id(link.peer);
  header.leaf_port = link.peer_port;
}

// The fields that all of a queue pair's packets toward one end share.
inline Packet header_for(const Network& network, QueuePairId id, std::uint16_t entropy,
                         Endpoint to) {
  Packet header{};
  header.queue_pair = id;
  header.entropy = entropy;
  address(header, network, to);
  return header;
}

// What sets a packet apart from its queue pair's header.
struct Segment {
  Bytes size;
  Label label;

  // It is an `amend` (see engine/event.h).
  void operator()(Packet& packet) const {
    packet.set_size(size);
    packet.label = label;
  }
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

// Neighbours in the array mostly share a server, so only the other end needs a line of its own.
struct SendQueue {
  Packet header;
  Segmenter unsent{};
  std::uint32_t acknowledged = 0;  // The sequence number that the last ACK expects.
  Time last_ack{};
  std::int64_t messages_acknowledged = 0;

  void on_ack(Time now, Label ack) {
    acknowledged = ack.sequence();
    last_ack = now;
    messages_acknowledged += ack.ends_message() ? 1 : 0;
  }

  // When the last ACK came back, or kNotReached if one is still to come.
  [[nodiscard]] Time finish() const {
    return !unsent.has_data() && acknowledged == unsent.next_sequence() ? last_ack : kNotReached;
  }
};

struct alignas(kCacheLine) ReceiveQueue {
  Packet header;               // Of its replies.
  std::uint32_t expected = 0;  // Replies carry it as their sequence number.
  std::int64_t messages = 0;
};

}  // namespace fabricsim::sim
