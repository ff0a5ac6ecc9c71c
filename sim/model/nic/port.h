// One port of a NIC in the full model. In each traffic class, replies go first, and then queue
// pairs take turns, a packet each.
#pragma once

#include <vector>

#include "sim/base/ring_queue.h"
#include "sim/model/link/link_end.h"

namespace fabricsim::sim {

template <class P>
class alignas(kCacheLine) FullNicPort {
 public:
  FullNicPort(const NodeSetup& setup, PortId id)
      : link{setup, id},
        config_{&setup.subnet.config.switches},
        classes_(setup.subnet.config.classes.count()),
        id_{id} {}

  LinkEnd link;

  [[nodiscard]] bool has_waiting() const { return waiting_ != 0; }

  [[nodiscard]] std::int64_t frames_sent() const { return frames_sent_; }

  void give_turn(QueuePairId id, TrafficClass traffic_class) {
    classes_[traffic_class].turns.push(id);
    waiting_ |= mask_of(traffic_class);
  }

  void reply(auto& outbox, Time now, const P& packet, Totals& totals) {
    const bool overtakes = config_->overtakes(packet);
    if (link.transmitter.idle(now) && (overtakes || !link.holds(packet.traffic_class))) {
      return transmit(outbox, now, packet, totals);
    }
    (overtakes ? ahead_ : classes_[packet.traffic_class].replies).push(packet);
    if (!overtakes) waiting_ |= mask_of(packet.traffic_class);
    await_if_needed(outbox, now);
  }

  void transmit(auto& outbox, Time now, const P& packet, Totals& totals) {
    if (link.down()) [[unlikely]] {
      link.transmitter.occupy(now, packet.size());
      link.count_drop(DropCause::failure, totals);
      return;
    }
    ++frames_sent_;
    link.transmitter.send(outbox, now, packet);
    if (!config_->overtakes(packet)) link.count_in_class(now, packet.traffic_class, packet.size());
  }

  // Calls take_turn(queue pair) until one has sent.
  void on_free(auto& outbox, Time now, Totals& totals, const auto& take_turn) {
    if (!ahead_.empty()) transmit(outbox, now, ahead_.take(), totals);
    while (link.transmitter.free_at() <= now && link.ready_among(waiting_) != 0) {
      const TrafficClass id = link.choose(link.ready_among(waiting_));
      Waiting& traffic_class = classes_[id];
      if (traffic_class.replies.empty()) {
        take_turn(traffic_class.turns.pop());
      } else {
        transmit(outbox, now, traffic_class.replies.take(), totals);
      }
      if (traffic_class.replies.empty() && traffic_class.turns.empty()) waiting_ &= ~mask_of(id);
    }
    link.transmitter.on_free();
    await_if_needed(outbox, now);
  }

  void await_if_needed(auto& outbox, Time now) {
    if (!ahead_.empty() || link.ready_among(waiting_) != 0) {
      link.transmitter.await(outbox, now, id_);
    }
  }

  void change(auto& outbox, Time now, const PortChange& change) {
    link.change(now, change);
    await_if_needed(outbox, now);
    // A switch without flow control ignores PAUSE.
    const bool stuck = change.stuck_pausing && config_->flow_control != FlowControl::none;
    if (stuck == std::exchange(stuck_, stuck)) return;
    link.counters.pauses_sent += stuck ? 1 : 0;
    const int all_classes = (1 << classes_.size()) - 1;
    ++frames_sent_;
    link.send_flow_control(outbox, now,
                           flow_control_frame<P>(PacketKind::pause, {}, stuck ? all_classes : 0));
  }

  // Its traffic classes, then their queues, then the queue pairs whose turn is next.
  void prefetch_state(int depth, const auto& senders) const {
    if (depth == 1) return prefetch_bytes(classes_.data(), std::span{classes_}.size_bytes());
    for (const Waiting& traffic_class : classes_) {
      if (depth == 2) {
        traffic_class.replies.prefetch_ends();
        traffic_class.turns.prefetch_ends();
      } else if (!traffic_class.turns.empty()) {
        prefetch_bytes(&senders[traffic_class.turns[0]], sizeof(senders[0]));
      }
    }
  }

 private:
  struct Waiting {
    RingQueue<P> replies;
    RingQueue<QueuePairId> turns;
  };

  const SwitchConfig* config_;
  std::vector<Waiting> classes_;
  RingQueue<P> ahead_;  // Replies that overtake the traffic classes.
  std::int64_t frames_sent_ = 0;
  ClassMask waiting_ = 0;
  bool stuck_ = false;
  PortId id_;
};

}  // namespace fabricsim::sim
