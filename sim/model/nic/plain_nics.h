// FullNics, cut down for speed to one traffic class at line rate on a network that loses nothing.
#pragma once

#include <cassert>
#include <vector>

#include "sim/model/nic/completions.h"
#include "sim/model/nic/nic_port.h"
#include "sim/model/node_setup.h"

namespace fabricsim::sim {

class PlainNics {
 public:
  // Those of one network, by id. Each end is written by one server only.
  struct QueuePairs {
    explicit QueuePairs(const Subnet& subnet) : plans{subnet.plan.queue_pairs} {
      senders.reserve(plans.size());
      receivers.reserve(plans.size());
      for (QueuePairId id = 0; id < plans.size(); ++id) {
        const QueuePairPlan& pair = plans[id];
        senders.push_back({header_for(subnet.network, id, pair.entropy, pair.receiver)});
        receivers.push_back({header_for(subnet.network, id, pair.entropy, pair.sender)});
      }
    }

    std::span<const QueuePairPlan> plans;
    std::vector<SendQueue> senders;
    std::vector<ReceiveQueue> receivers;
  };

  PlainNics(const NodeSetup& setup, QueuePairs& pairs)
      : pairs_{&pairs}, transport_{setup.subnet.config.transport}, port_at_{setup.port_at} {
    ports_.reserve(setup.wires.size());
    for (const Wire& wire : setup.wires) {
      ports_.emplace_back(wire, static_cast<PortId>(ports_.size()),
                          setup.subnet.config.switches.ack_class);
    }
  }

  void post(auto& outbox, Time now, QueuePairId id, MessagePart write) {
    ports_[pairs_->plans[id].sender.port].post(outbox, now, pairs_->senders, id, write);
  }

  void send_clear_to_send(auto& outbox, Time now, QueuePairId id) {
    ports_[pairs_->plans[id].receiver.port].reply(
        outbox, now, pairs_->receivers[id].header,
        {transport_.clear_to_send(), {PacketKind::clear_to_send, 0}});
  }

  Completions on_arrival(auto& outbox, Time now, Inlet inlet, const Packet& packet) {
    NicPort& port = ports_[port_at_[inlet / 2]];
    if (packet.is_data()) {
      totals_.delivered += count_arrival(packet, transport_.header, totals_);
      ReceiveQueue& queue = pairs_->receivers[packet.queue_pair];
      assert(packet.label.sequence() == (queue.expected & Label::kSequenceMask));
      ++queue.expected;
      if (!packet.label.wants_ack()) return {};  // The end of a message always does.
      queue.messages += packet.label.ends_message() ? 1 : 0;
      port.reply(
          outbox, now, queue.header,
          {transport_.ack, {PacketKind::ack, queue.expected, false, packet.label.ends_message()}});
      return {.message_arrived = packet.label.ends_message()};
    }
    if (packet.label.kind() == PacketKind::ack) {
      pairs_->senders[packet.queue_pair].on_ack(now, packet.label);
      return {.message_acknowledged = packet.label.ends_message()};
    }
    if (!packet.is_flow_control()) return {.clear_to_sends = 1};
    port.obey(outbox, now, packet);
    return {};
  }

  void on_timer(auto& outbox, Time now, PortId port) {
    ports_[port].on_free(outbox, now, pairs_->senders, transport_);
  }

  void prefetch_state(int depth, auto arrivals) const {
    if (depth == 0) {
      prefetch(port_at_.data());
      return prefetch_bytes(ports_.data(), std::span{ports_}.size_bytes());
    }
    for (const NicPort& port : ports_) port.prefetch_state(depth, pairs_->senders);
    if (depth == 2 && !arrivals.empty() && !arrivals.front().packet.is_flow_control()) {
      prefetch(&pairs_->receivers[arrivals.front().packet.queue_pair]);
    }
  }

  // Nothing fails, and nothing has an alarm.
  void on_control(auto& /*outbox*/, Time /*now*/, const ControlEvent& /*message*/) {}

  [[nodiscard]] std::int64_t messages_received(QueuePairId id) const {
    return pairs_->receivers[id].messages;
  }
  [[nodiscard]] std::int64_t messages_acknowledged(QueuePairId id) const {
    return pairs_->senders[id].messages_acknowledged;
  }
  [[nodiscard]] static bool has_moved(QueuePairId /*id*/) { return false; }

  [[nodiscard]] std::size_t port_count() const { return ports_.size(); }

  [[nodiscard]] PortCounters read_port(PortId port, Time now) const {
    PortCounters counters;
    counters.tx_bytes = ports_[port].transmitter().tx_bytes();
    counters.paused = ports_[port].transmitter().paused_time(now);
    return counters;
  }

  [[nodiscard]] Bytes delivered() const { return totals_.delivered; }

  void add_to(Totals& totals) const {
    totals.add(totals_);
    for (const NicPort& port : ports_) totals.sent += port.payload_sent();
  }

 private:
  QueuePairs* pairs_;
  TransportConfig transport_;
  std::vector<PortId> port_at_;
  std::vector<NicPort> ports_;
  Totals totals_;
};

}  // namespace fabricsim::sim
