// A server's NICs with every feature: they connect queue pairs to ports, timers and alarms.
#pragma once

#include <queue>
#include <vector>

#include "sim/base/time_cover.h"
#include "sim/model/nic/completions.h"
#include "sim/model/nic/full_queue_pairs.h"
#include "sim/model/nic/port.h"

namespace fabricsim::sim {

template <class P>
class FullNics {
 public:
  using QueuePairs = FullQueuePairs;

  FullNics(const NodeSetup& setup, QueuePairs& pairs)
      : subnet_{&setup.subnet},
        pairs_{&pairs},
        transport_{setup.subnet.config.transport},
        cnp_interval_{setup.subnet.config.congestion.traits().cnp_interval},
        port_at_{setup.port_at},
        id_{setup.id},
        unit_{setup.unit},
        reordered_{setup.subnet.config.balancer.traits() == Reordering::constant} {
    ports_.reserve(setup.wires.size());
    while (ports_.size() < setup.wires.size()) {
      ports_.emplace_back(setup, static_cast<PortId>(ports_.size()));
    }
  }

  void post(auto& outbox, Time now, QueuePairId id, MessagePart write) {
    pairs_->senders[id].post(write);
    offer(outbox, now, id);
  }

  void send_clear_to_send(auto& outbox, Time now, QueuePairId id) {
    ++pairs_->receivers[id].clear_to_sends;
    send_clear_to_send_count(outbox, now, id);
  }

  Completions on_arrival(auto& outbox, Time now, Inlet inlet, const P& packet) {
    activity_.on_arrival(now);
    FullNicPort<P>& port = ports_[port_at_[inlet / 2]];
    if (packet.is_flow_control()) {
      port.link.obey(now, packet);
      port.await_if_needed(outbox, now);
    } else if (const std::optional<DropCause> cause = port.link.spoils_arrival()) [[unlikely]] {
      port.link.count_drop(*cause, totals_);
      if (packet.is_data()) count_arrival(packet, transport_.header, totals_);
    } else if (packet.is_data()) {
      return {.message_arrived = receive_data(outbox, now, packet)};
    } else if (packet.label.kind() == PacketKind::clear_to_send) {
      return {.clear_to_sends = receive_clear_to_send(outbox, now, packet)};
    } else if (packet.label.kind() == PacketKind::clear_to_send_ack) {
      receive_clear_to_send_ack(outbox, now, packet);
    } else {
      Sender& sender = pairs_->senders[packet.queue_pair];
      const std::int64_t before = sender.messages_acknowledged();
      packet.label.kind() == PacketKind::cnp ? sender.on_cnp(now)
                                             : sender.on_ack(now, packet, telemetry_of(packet));
      attend(outbox, now, packet.queue_pair);
      return {.message_acknowledged = sender.messages_acknowledged() > before};
    }
    return {};
  }

  void on_timer(auto& outbox, Time now, TimerId timer) {
    if (timer != kPacingTimer) {
      return ports_[timer].on_free(outbox, now, totals_,
                                   [&](QueuePairId id) { take_turn(outbox, now, timer, id); });
    }
    const auto [time, id] = pop_earliest(resting_);
    if (pairs_->senders[id].wake_at != time) return;  // It has been given an earlier time since.
    pairs_->senders[id].wake_at = kEndOfTime;
    offer(outbox, now, id);
  }

  void on_control(auto& outbox, Time now, const ControlEvent& message) {
    const std::uint32_t id = message.subject;
    if (message.kind == ControlEvent::Kind::sender_alarm) {
      pairs_->senders[id].alarm.on_ring(now);
      if (const RetryTimer& timer = pairs_->senders[id].timer(); timer.deadline() <= now) {
        timeout_waits_.add(timer.waiting_since(), now);
      }
      pairs_->senders[id].on_deadline(now, totals_);
      attend(outbox, now, id);
    } else if (message.kind == ControlEvent::Kind::receiver_alarm) {
      pairs_->receivers[id].alarm.on_ring(now);
      meet_receivers_deadlines(outbox, now, id);
    } else if (message.kind == ControlEvent::Kind::port_change) {
      const PortChange& change = subnet_->faults.changes[id];
      ports_[change.port.port].change(outbox, now, change);
    } else {
      for (const Move& move : subnet_->faults.reroutings[id].moves) follow(outbox, now, move);
      await_rerouting(outbox, unit_, subnet_->faults, id + 1);
    }
  }

  void prefetch_state(int depth, auto arrivals) const {
    if (depth == 0) {
      prefetch(port_at_.data());
      return prefetch_bytes(ports_.data(), std::span{ports_}.size_bytes());
    }
    for (const FullNicPort<P>& port : ports_) port.prefetch_state(depth, pairs_->senders);
    if (depth == 2 && !arrivals.empty() && !arrivals.front().packet.is_flow_control()) {
      prefetch(&pairs_->receivers[arrivals.front().packet.queue_pair]);
    }
    if (depth < 3 || !reordered_) return;
    // Each packet then has its place somewhere in a long record.
    for (const auto& [key, packet] : arrivals) {
      if (packet.is_data()) {
        pairs_->receivers[packet.queue_pair].prefetch_for(packet);
      } else if (packet.label.kind() == PacketKind::ack) {
        pairs_->senders[packet.queue_pair].prefetch_for(packet);
      }
    }
  }

  [[nodiscard]] std::int64_t messages_received(QueuePairId id) const {
    return pairs_->receivers[id].messages();
  }
  [[nodiscard]] std::int64_t messages_acknowledged(QueuePairId id) const {
    return pairs_->senders[id].messages_acknowledged();
  }
  [[nodiscard]] bool has_moved(QueuePairId id) const { return pairs_->senders[id].has_moved; }

  [[nodiscard]] std::size_t port_count() const { return ports_.size(); }
  [[nodiscard]] PortCounters read_port(PortId port, Time now) const {
    return ports_[port].link.read(now);
  }
  [[nodiscard]] Bytes delivered() const { return totals_.delivered; }

  void add_to(Totals& totals) const { totals.add(totals_); }
  void add_to(TimeCover& waits) const { waits.add(timeout_waits_); }
  void add_to(Activity& activity) const {
    activity.add(activity_);
    for (const FullNicPort<P>& port : ports_) {
      activity.pending += port.frames_sent() + (port.link.transmitter.awaited() ? 1 : 0) +
                          (port.has_waiting() ? 1 : 0);
      activity.on_loss(port.link.transmitter.free_at());  // A frame that arrived did so later.
    }
  }

 private:
  // The other timers are the ports'. It is set once for each entry of `resting_`.
  static constexpr TimerId kPacingTimer = std::numeric_limits<TimerId>::max();

  // Something has happened to the sender.
  void attend(auto& outbox, Time now, QueuePairId id) {
    SendingEnd& sender = pairs_->senders[id];
    sender.alarm.set(outbox, unit_, sender.deadline(), ControlEvent::Kind::sender_alarm, id);
    offer(outbox, now, id);
  }

  // Gives the queue pair a turn at its port, now or when its rate allows.
  void offer(auto& outbox, Time now, QueuePairId id) {
    SendingEnd& sender = pairs_->senders[id];
    if (sender.has_turn) return;
    FullNicPort<P>& port = ports_[sender.port];
    const Time ready = sender.ready_at(now);
    if (ready <= std::max(now, port.link.transmitter.free_at())) {
      sender.has_turn = true;
      port.give_turn(id, sender.header.traffic_class);
      port.await_if_needed(outbox, now);
    } else if (ready < sender.wake_at) {
      sender.wake_at = ready;
      resting_.emplace(ready, id);
      outbox.wake(ready, kPacingTimer);
    }
  }

  // While it waited, its rate may have been cut, its packet acknowledged, or its port changed.
  void take_turn(auto& outbox, Time now, PortId port, QueuePairId id) {
    SendingEnd& sender = pairs_->senders[id];
    sender.has_turn = false;
    if (sender.port == port && sender.ready_at(now) <= now) {
      const std::int64_t resent = totals_.retransmissions;
      const P packet{sender.next_packet(now, totals_)};
      if (totals_.retransmissions > resent) [[unlikely]] {
        ports_[port].link.counters.resent += packet.size() + transport_.framing;
      }
      ports_[port].transmit(outbox, now, packet, totals_);
    }
    attend(outbox, now, id);
  }

  // True if it completes a message.
  bool receive_data(auto& outbox, Time now, const P& packet) {
    ReceivingEnd& receiver = pairs_->receivers[packet.queue_pair];
    const std::int64_t messages = receiver.messages();
    const Bytes payload = count_arrival(packet, transport_.header, totals_);
    const Receiver::Verdict verdict = receiver.take(packet, totals_);
    if (verdict.kept) {
      totals_.delivered += payload;
    } else {
      ports_[receiver.port].link.counters.discarded += packet.size() + transport_.framing;
    }
    const bool echoes_mark = packet.marked && !cnp_interval_;
    if (verdict.answer || echoes_mark) {
      P ack = packet;  // For its time of sending and its telemetry.
      static_cast<Packet&>(ack) =
          receiver.reply(verdict.answer.value_or(PacketKind::ack), transport_.ack);
      ack.run_last = packet.label.sequence();
      ack.run_length = verdict.run_length;
      ack.marked = echoes_mark;
      ports_[receiver.port].reply(outbox, now, ack, totals_);
    }
    if (packet.marked && cnp_interval_) {
      receiver.cnps.on_mark(now);
      meet_receivers_deadlines(outbox, now, packet.queue_pair);
    }
    return receiver.messages() > messages;
  }

  [[gnu::noinline]] void meet_receivers_deadlines(auto& outbox, Time now, QueuePairId id) {
    ReceivingEnd& receiver = pairs_->receivers[id];
    if (cnp_interval_ && receiver.cnps.deadline() <= now) {
      ++totals_.cnps;
      receiver.cnps.on_sent(now, *cnp_interval_);
      ports_[receiver.port].reply(outbox, now, P{receiver.reply(PacketKind::cnp, transport_.cnp())},
                                  totals_);
    }
    if (receiver.clear_to_send_timer.deadline() <= now) {
      ++totals_.timeouts;
      ports_[receiver.port].link.counters.resent += transport_.clear_to_send();
      timeout_waits_.add(receiver.clear_to_send_timer.waiting_since(), now);
      receiver.clear_to_send_timer.expire(now);
      activity_.on_loss(now);
      if (!receiver.clear_to_send_timer.gave_up()) send_clear_to_send_count(outbox, now, id);
    }
    set_receivers_alarm(outbox, id);
  }

  void set_receivers_alarm(auto& outbox, QueuePairId id) {
    ReceivingEnd& receiver = pairs_->receivers[id];
    receiver.alarm.set(outbox, unit_, receiver.deadline(), ControlEvent::Kind::receiver_alarm, id);
  }

  [[gnu::noinline]] void send_clear_to_send_count(auto& outbox, Time now, QueuePairId id) {
    ReceivingEnd& receiver = pairs_->receivers[id];
    P packet{receiver.reply(PacketKind::clear_to_send, transport_.clear_to_send())};
    packet.label = {PacketKind::clear_to_send, receiver.clear_to_sends,
                    receiver.clear_to_send_timer.enabled()};
    ports_[receiver.port].reply(outbox, now, packet, totals_);
    receiver.clear_to_send_timer.start_unless_running(now);
    set_receivers_alarm(outbox, id);
  }

  // Returns how many are new.
  [[gnu::noinline]] std::int64_t receive_clear_to_send(auto& outbox, Time now, const P& packet) {
    SendingEnd& sender = pairs_->senders[packet.queue_pair];
    const std::int64_t before = sender.clear_to_sends;
    sender.clear_to_sends = std::max(before, unwrap(packet.label.sequence(), before));
    if (packet.label.wants_ack()) {
      P ack{sender.header};
      ack.label = {PacketKind::clear_to_send_ack, sender.clear_to_sends};
      ack.set_size(transport_.ack);
      ports_[sender.port].reply(outbox, now, ack, totals_);
    }
    return sender.clear_to_sends - before;
  }

  [[gnu::noinline]] void receive_clear_to_send_ack(auto& outbox, Time now, const P& ack) {
    ReceivingEnd& receiver = pairs_->receivers[ack.queue_pair];
    const std::int64_t count = unwrap(ack.label.sequence(), receiver.clear_to_sends);
    if (count <= receiver.clear_to_sends_acknowledged) return;
    receiver.clear_to_sends_acknowledged = count;
    receiver.clear_to_send_timer.on_progress();
    if (count < receiver.clear_to_sends) receiver.clear_to_send_timer.start_unless_running(now);
    set_receivers_alarm(outbox, ack.queue_pair);
  }

  void follow(auto& outbox, Time now, const Move& move) {
    if (move.receiver.node == id_) {
      ReceivingEnd& receiver = pairs_->receivers[move.queue_pair];
      receiver.port = move.receiver.port;
      address(receiver.header, subnet_->network, move.sender);
    }
    if (move.sender.node == id_) {
      SendingEnd& sender = pairs_->senders[move.queue_pair];
      sender.port = move.sender.port;
      sender.has_moved = move.sender != subnet_->plan.queue_pairs[move.queue_pair].sender;
      address(sender.header, subnet_->network, move.receiver);
      offer(outbox, now, move.queue_pair);
    }
  }

  using Rest = std::pair<Time, QueuePairId>;

  const Subnet* subnet_;
  QueuePairs* pairs_;
  TransportConfig transport_;
  std::optional<Time> cnp_interval_;
  std::vector<PortId> port_at_;
  std::vector<FullNicPort<P>> ports_;
  std::priority_queue<Rest, std::vector<Rest>, std::greater<>> resting_;
  Activity activity_;
  Totals totals_;
  TimeCover timeout_waits_;  // The waits that ended in a timeout.
  NodeId id_;
  UnitId unit_;
  bool reordered_;  // By the routing, as a matter of course.
};

}  // namespace fabricsim::sim
