// A store-and-forward switch with output queues and every feature (docs/switch.md).
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "sim/model/link/link_end.h"
#include "sim/model/ring_queue.h"
#include "sim/model/stall.h"
#include "sim/model/switch/admission.h"
#include "sim/model/switch/ecn_marker.h"
#include "sim/model/switch/watchdog.h"

namespace fabricsim::sim {

template <class P>
class FullSwitch {
 public:
  explicit FullSwitch(const NodeSetup& setup)
      : config_{&setup.subnet.config.switches},
        faults_{&setup.subnet.faults},
        router_{setup.router()},
        balancer_{setup.subnet.config.balancer.make(setup.random(Purpose::balancing))},
        balances_replies_{setup.subnet.config.balancer.traits() == Reordering::never},
        admission_{setup},
        port_at_{setup.port_at},
        lanes_{setup.subnet.config.classes.lanes()},
        queues_(setup.wires.size() * lanes_),
        marking_{setup.random(Purpose::marking)},
        id_{setup.id},
        unit_{setup.unit} {
    ports_.reserve(setup.wires.size());
    for (std::size_t port = 0; port < setup.wires.size(); ++port) {
      ports_.push_back({.link = {setup, static_cast<PortId>(port)},
                        .marker = {config_->ecn, setup.node().ports[port].rate}});
    }
  }

  void on_arrival(auto& outbox, Time now, Inlet inlet, P packet) {
    activity_.on_arrival(now);
    Passage passage{.in = port_at_[inlet / 2], .lane = packet.lane};
    if (packet.is_flow_control()) [[unlikely]] {
      ports_[passage.in].link.obey(now, packet);
      for (Lane lane = 0; lane < lanes_; ++lane) watch(outbox, now, passage.in, lane);
      return await_if_needed(outbox, now, passage.in);
    }
    if (const std::optional<Refusal> refusal = take_in(now, packet, passage)) [[unlikely]] {
      count_drop(now, *refusal, packet);
      if (!config_->overtakes(packet)) return_credits(outbox, now, passage, packet.size());
    } else if (config_->overtakes(packet)) {
      ports_[passage.out].ahead.push(packet);
      ports_[passage.out].link.transmitter.await(outbox, now, passage.out);
    } else {
      announce(outbox, now, passage);
      enqueue(outbox, now, packet, passage);
    }
  }

  // The port has become free.
  void on_timer(auto& outbox, Time now, PortId id) {
    Port& port = ports_[id];
    finish_sending(outbox, now, port);
    port.link.transmitter.on_free();
    if (port.pausing != port.announced) [[unlikely]] {
      send_pause(outbox, now, port);
    } else if (!port.ahead.empty()) {
      port.link.send_ahead(outbox, now, port.ahead.pop());
    } else if (const LaneMask ready = port.link.ready_among(port.waiting)) {
      Buffered next = dequeue(id, port.link.choose(ready));
      start_sending(outbox, now, next.packet, next.passage);
    }
    await_if_needed(outbox, now, id);
  }

  void on_message(auto& outbox, Time now, const Message& message) {
    if (message.kind == Message::Kind::port_change) {
      change_port(outbox, now, faults_->changes[message.subject]);
    } else if (message.kind == Message::Kind::rerouting) {
      const Rerouting& rerouting = faults_->reroutings[message.subject];
      router_.reroute(rerouting.routes, rerouting.pinned_paths);
      await_rerouting(outbox, unit_, *faults_, message.subject + 1);
    } else {
      on_watchdog_alarm(outbox, now, static_cast<PortId>(message.subject / lanes_),
                        static_cast<Lane>(message.subject % lanes_));
    }
  }

  [[nodiscard]] std::size_t port_count() const { return ports_.size(); }

  // The peak queue is that since the last call.
  PortCounters read_port(PortId id, Time now) {
    Port& port = ports_[id];
    const PortCounters reading = port.link.read(now);
    port.link.counters.peak_queue = port.queued;
    return reading;
  }

  // Those since the last call.
  std::vector<Incident> take_incidents() { return std::exchange(incidents_, {}); }

  void add_to(Totals& totals) const { totals.add(totals_); }

  void add_to(Activity& activity) const {
    activity.add(activity_);
    for (const Port& port : ports_) activity.pending += port.link.frames_sent() + port.waiting;
  }

  void add_to(Stall& stall) const {
    for (std::size_t index = 0; index < queues_.size(); ++index) {
      const RingQueue<Buffered>& packets = queues_[index].packets;
      if (packets.empty()) continue;
      std::set<PortId> ingresses;
      for (std::uint32_t place = 0; place < packets.size(); ++place) {
        if (!packets[place].passage.in_egress_reserve) ingresses.insert(packets[place].passage.in);
      }
      const Passage& passage = packets[0].passage;
      stall.queues.push_back({.port = {id_, passage.out},
                              .lane = passage.lane,
                              .held = ports_[passage.out].link.holds(passage.lane),
                              .ingresses = {ingresses.begin(), ingresses.end()}});
    }
  }

 private:
  struct Buffered {
    P packet;
    Passage passage;
  };

  struct Queue {
    RingQueue<Buffered> packets;
    Bytes bytes;
    Watchdog watchdog;
    Alarm alarm;
  };

  struct Port {
    LinkEnd link;
    EcnMarker marker;
    Bytes queued{};  // In all lanes.
    LaneMask waiting = 0;
    // The lanes that the peer should hold, and those that it has been told to.
    LaneMask pausing = 0;
    LaneMask announced = 0;
    Passage sending{};  // Of the packet on the wire, until its buffer is freed.
    Bytes sending_size{};
    RingQueue<P> ahead{};  // Packets that overtake the lanes.
  };

  struct Refusal {
    PortId port;
    DropCause cause;
  };

  Queue& queue_of(PortId port, Lane lane) { return queues_[(port * lanes_) + lane]; }

  // Finds the packet a way out and a place in the buffer.
  std::optional<Refusal> take_in(Time now, P& packet, Passage& passage) {
    const std::optional<DropCause> spoiled = ports_[passage.in].link.spoils_arrival();
    const std::optional<PortId> out = spoiled ? std::nullopt : route(now, packet);
    ++packet.switch_hops;
    if (!out) return Refusal{passage.in, spoiled.value_or(DropCause::failure)};
    passage.out = *out;
    if (ports_[*out].link.down()) return Refusal{*out, DropCause::failure};
    if (config_->overtakes(packet)) return std::nullopt;
    if (queue_of(*out, passage.lane).watchdog.dropping()) return Refusal{*out, DropCause::watchdog};
    if (admission_.admit(passage, packet.size())) return std::nullopt;
    return Refusal{config_->flow_control == FlowControl::pfc ? passage.in : *out,
                   DropCause::buffer};
  }

  std::optional<PortId> route(Time now, const P& packet) {
    if (router_.is_last_hop(packet)) return packet.leaf_port;
    const std::span<const PortId> ports = router_.choices(packet);
    if (ports.empty() || packet.switch_hops + 1U == kMaxSwitchHops) return std::nullopt;
    if (!packet.is_data() && !balances_replies_) return router_.hashed(packet, ports);
    const auto backlog = [&](PortId id) {
      const Port& port = ports_[id];
      if (port.link.down()) return kEndOfTime;
      const Transmitter& transmitter = port.link.transmitter;
      return std::max(transmitter.free_at() - now, Time{}) +
             transmitter.wire().clock.time_for(port.queued);
    };
    const Fork fork{.now = now, .packet = packet, .ports = ports, .router = router_};
    return std::visit([&](auto& balancer) { return balancer.choose(fork, backlog); }, balancer_);
  }

  void count_drop(Time now, Refusal refusal, const P& packet) {
    incidents_.push_back({now, Incident::Kind::drop});
    ports_[refusal.port].link.count_drop(refusal.cause, totals_);
    // Receivers count the hops of the packets that reach them.
    if (packet.is_data()) totals_.data_packet_hops += packet.switch_hops;
  }

  void enqueue(auto& outbox, Time now, P& packet, const Passage& passage) {
    Port& port = ports_[passage.out];
    if (port.link.transmitter.idle(now) && !port.link.holds(passage.lane)) {
      start_sending(outbox, now, packet, passage);
    } else {
      Queue& queue = queue_of(passage.out, passage.lane);
      queue.packets.push({packet, passage});
      queue.bytes += packet.size();
      port.queued += packet.size();
      port.waiting |= mask_of(passage.lane);
      port.link.counters.peak_queue = std::max(port.link.counters.peak_queue, port.queued);
      watch(outbox, now, passage.out, passage.lane);
    }
    await_if_needed(outbox, now, passage.out);
  }

  Buffered dequeue(PortId id, Lane lane) {
    Queue& queue = queue_of(id, lane);
    const Buffered next = queue.packets.pop();
    queue.bytes -= next.packet.size();
    ports_[id].queued -= next.packet.size();
    if (queue.packets.empty()) ports_[id].waiting &= ~mask_of(lane);
    return next;
  }

  void await_if_needed(auto& outbox, Time now, PortId id) {
    Port& port = ports_[id];
    if (port.sending_size > Bytes{} || port.link.ready_among(port.waiting) != 0 ||
        !port.ahead.empty()) {
      port.link.transmitter.await(outbox, now, id);
    }
  }

  void start_sending(auto& outbox, Time now, P& packet, const Passage& passage) {
    Port& port = ports_[passage.out];
    if (packet.is_data()) stamp(now, packet, passage);
    port.link.send_in_lane(outbox, now, packet);
    port.sending = passage;
    port.sending_size = packet.size();
    if (config_->release == BufferRelease::start_of_sending) finish_sending(outbox, now, port);
  }

  void stamp(Time now, P& packet, const Passage& passage) {
    Port& port = ports_[passage.out];
    const Bytes behind = queue_of(passage.out, passage.lane).bytes;
    if (!packet.marked && port.marker.marks(behind, marking_)) {
      packet.marked = true;
      ++port.link.counters.ecn_marks;
    }
    if constexpr (std::same_as<P, TelemetryPacket>) {
      packet.hops[packet.hop_count++] = {
          .time = now,
          .port = (id_ << 16) | passage.out,
          .tx_bytes = static_cast<std::uint32_t>(port.link.transmitter.tx_bytes().count()),
          .queue_bytes = static_cast<float>(behind.count()),
          .bytes_per_ps = static_cast<float>(port.link.rate().real() / 8 / kPicosecondsPerSecond)};
    }
  }

  void finish_sending(auto& outbox, Time now, Port& port) {
    if (port.sending_size == Bytes{}) return;
    release(outbox, now, port.sending, std::exchange(port.sending_size, {}));
  }

  void release(auto& outbox, Time now, const Passage& passage, Bytes size) {
    admission_.release(passage, size);
    announce(outbox, now, passage);
    return_credits(outbox, now, passage, size);
  }

  void return_credits(auto& outbox, Time now, const Passage& passage, Bytes size) {
    if (config_->flow_control != FlowControl::credits) return;
    P frame = flow_control_frame<P>(PacketKind::credit, {}, credit_blocks(size));
    frame.lane = passage.lane;
    ports_[passage.in].link.send_flow_control(outbox, now, frame);
  }

  // Tells the peer if the packet's ingress has begun or ceased to pause. A change that is undone
  // before its frame could leave needs no frame.
  void announce(auto& outbox, Time now, const Passage& passage) {
    Port& port = ports_[passage.in];
    if (admission_.pausing(passage) == ((port.pausing & mask_of(passage.lane)) != 0)) return;
    port.pausing ^= mask_of(passage.lane);
    if (config_->pfc.frame == Bytes{}) return send_pause(outbox, now, port);
    port.link.transmitter.await(outbox, now, passage.in);
  }

  [[gnu::noinline]] void send_pause(auto& outbox, Time now, Port& port) {
    port.link.send_flow_control(
        outbox, now, flow_control_frame<P>(PacketKind::pause, config_->pfc.frame, port.pausing));
    if ((port.pausing & ~std::exchange(port.announced, port.pausing)) == 0) return;
    ++port.link.counters.pauses_sent;
    incidents_.push_back({now, Incident::Kind::pause});
  }

  void drop_queue(auto& outbox, Time now, PortId id, Lane lane, DropCause cause) {
    while (!queue_of(id, lane).packets.empty()) {
      const Buffered next = dequeue(id, lane);
      count_drop(now, {id, cause}, next.packet);
      release(outbox, now, next.passage, next.packet.size());
    }
  }

  void change_port(auto& outbox, Time now, const PortChange& change) {
    const PortId id = change.port.port;
    Port& port = ports_[id];
    port.link.change(now, change);
    while (change.down && !port.ahead.empty()) {
      count_drop(now, {id, DropCause::failure}, port.ahead.pop());
    }
    for (Lane lane = 0; lane < lanes_; ++lane) {
      if (change.down) drop_queue(outbox, now, id, lane, DropCause::failure);
      watch(outbox, now, id, lane);
    }
  }

  void watch(auto& outbox, Time now, PortId id, Lane lane) {
    if (!config_->pfc.watchdog) return;
    Queue& queue = queue_of(id, lane);
    queue.watchdog.observe(now, *config_->pfc.watchdog, ports_[id].link.holds(lane),
                           !queue.packets.empty());
    queue.alarm.set(outbox, unit_, queue.watchdog.deadline(), Message::Kind::watchdog_alarm,
                    (std::uint32_t{id} * lanes_) + lane);
  }

  void on_watchdog_alarm(auto& outbox, Time now, PortId id, Lane lane) {
    Queue& queue = queue_of(id, lane);
    queue.alarm.on_ring(now);
    if (queue.watchdog.deadline() <= now) {
      queue.watchdog.on_deadline();
      if (queue.watchdog.dropping()) {
        ++totals_.watchdog_trips;
        drop_queue(outbox, now, id, lane, DropCause::watchdog);
      }
    }
    watch(outbox, now, id, lane);
  }

  const SwitchConfig* config_;
  const FaultPlan* faults_;
  Router router_;
  Balancers::Any balancer_;
  bool balances_replies_;
  Admission admission_;
  std::vector<PortId> port_at_;
  Lane lanes_;
  std::vector<Port> ports_;
  std::vector<Queue> queues_;  // By port, then lane.
  RandomStream marking_;
  Activity activity_;
  Totals totals_;
  std::vector<Incident> incidents_;
  NodeId id_;
  UnitId unit_;
};

}  // namespace fabricsim::sim
