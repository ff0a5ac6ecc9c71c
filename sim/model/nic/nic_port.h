// One port of a plain NIC: replies go first, then queue pairs take turns, a packet each, at line
// rate.
#pragma once

#include <span>

#include "sim/api/config.h"
#include "sim/model/link/transmitter.h"
#include "sim/model/nic/queue_pair.h"

namespace fabricsim::sim {

class alignas(kCacheLine) NicPort {
 public:
  NicPort(const Wire& wire, PortId id, AckClass ack_class)
      : transmitter_{wire}, id_{id}, replies_ignore_pause_{ack_class == AckClass::priority} {}

  [[nodiscard]] const Transmitter& transmitter() const { return transmitter_; }
  [[nodiscard]] Bytes payload_sent() const { return payload_sent_; }

  void post(auto& outbox, Time now, std::span<SendQueue> queues, QueuePairId id,
            MessagePart write) {
    if (!queues[id].unsent.has_data()) turns_.push(id);
    queues[id].unsent.post(write);
    await_if_needed(outbox, now);
  }

  void reply(auto& outbox, Time now, const Packet& header, Segment segment) {
    if (transmitter_.idle(now) && may_reply()) {
      return transmitter_.send(outbox, now, header, segment.size, segment);
    }
    segment(replies_.append() = header);
    await_if_needed(outbox, now);
  }

  void obey(auto& outbox, Time now, const Packet& pause) {
    transmitter_.set_paused(now, pause.label.sequence() != 0);
    await_if_needed(outbox, now);
  }

  void on_free(auto& outbox, Time now, std::span<SendQueue> queues,
               const TransportConfig& transport) {
    transmitter_.on_free();
    if (has_reply()) {
      transmitter_.send(outbox, now, replies_.take());
    } else if (has_data()) {
      const QueuePairId id = turns_.pop();
      SendQueue& queue = queues[id];
      const Segment segment = queue.unsent.cut(transport);
      if (queue.unsent.has_data()) turns_.push(id);
      payload_sent_ += segment.size - transport.header;
      transmitter_.send(outbox, now, queue.header, segment.size, segment);
    }
    await_if_needed(outbox, now);
  }

  // Its queues, then the queue pair whose turn is next, then what that has to send.
  void prefetch_state(int depth, std::span<const SendQueue> queues) const {
    if (depth == 1) {
      replies_.prefetch_ends();
      return turns_.prefetch_ends();
    }
    if (turns_.empty()) return;
    const SendQueue& next = queues[turns_[0]];
    depth == 2 ? prefetch_bytes(&next, sizeof next) : next.unsent.prefetch_next();
  }

 private:
  [[nodiscard]] bool may_reply() const { return replies_ignore_pause_ || !transmitter_.paused(); }
  [[nodiscard]] bool has_reply() const { return !replies_.empty() && may_reply(); }
  [[nodiscard]] bool has_data() const { return !turns_.empty() && !transmitter_.paused(); }

  void await_if_needed(auto& outbox, Time now) {
    if (has_data() || has_reply()) transmitter_.await(outbox, now, id_);
  }

  Transmitter transmitter_;
  RingQueue<QueuePairId> turns_;
  RingQueue<Packet> replies_;
  Bytes payload_sent_;
  PortId id_;
  bool replies_ignore_pause_;
};

}  // namespace fabricsim::sim
