// A store-and-forward switch with output queues and every feature (docs/model/switch.md).
//
// Where Admission allows it, buffer is freed late, in the way that plain_switch.h describes.
#pragma once

#include <set>
#include <utility>
#include <vector>

#include "sim/base/ring_queue.h"
#include "sim/model/link/link_end.h"
#include "sim/model/stall.h"
#include "sim/model/switch/admission.h"
#include "sim/model/switch/ecn_marker.h"
#include "sim/model/switch/watchdog.h"

namespace fabricsim::sim {

template <class P>
class alignas(kCacheLine) FullSwitch {
 public:
  explicit FullSwitch(const NodeSetup& setup)
      : config_{&setup.subnet.config.switches},
        faults_{&setup.subnet.faults},
        router_{setup.router()},
        balancer_{setup.subnet.config.balancer.make(setup.random(Purpose::balancing))},
        balances_replies_{setup.subnet.config.balancer.traits() == Reordering::never},
        admission_{setup},
        releases_late_{admission_.allows_late_release()},
        has_watchdog_{config_->pfc.watchdog.has_value()},
        port_at_{setup.port_at},
        classes_{setup.subnet.config.classes.count()},
        queues_(setup.wires.size() * classes_),
        watches_(has_watchdog_ ? queues_.size() : 0),
        marking_{setup.marking_draws()},
        id_{setup.id},
        unit_{setup.unit} {
    ports_.reserve(setup.wires.size());
    for (std::size_t port = 0; port < setup.wires.size(); ++port) {
      ports_.push_back({.marker = {config_->ecn, setup.node().ports[port].rate},
                        .link = {setup, static_cast<PortId>(port)}});
    }
  }

  void on_arrival(auto& outbox, Time now, Inlet inlet, const P& packet) {
    activity_.on_arrival(now);
    Passage passage{.in = port_at_[inlet / 2], .traffic_class = packet.traffic_class};
    if (packet.is_flow_control()) [[unlikely]] {
      return obey(outbox, now, passage.in, packet);
    }
    if (const std::optional<Refusal> refusal = find_way(now, packet, passage)) [[unlikely]] {
      return refuse(outbox, now, *refusal, packet, passage);
    }
    if (config_->overtakes(packet)) {
      Port& port = ports_[passage.out];
      port.ahead.push(packet);
      port.has_ahead = true;
      return port.link.transmitter.await(outbox, now, passage.out);
    }
    if (has_watchdog_ && watch_of(passage.out, passage.traffic_class).watchdog.dropping())
        [[unlikely]] {
      return refuse(outbox, now, {passage.out, DropCause::watchdog}, packet, passage);
    }
    if (!releases_late_ || !admission_.admit_quietly(passage, packet.size())) {
      if (!admit_exactly(outbox, now, packet, passage)) return;
    }
    enqueue(outbox, now, packet, passage);
  }

  // The port has become free.
  void on_timer(auto& outbox, Time now, PortId id) {
    Port& port = ports_[id];
    finish_sending(outbox, now, id);
    port.link.transmitter.on_free();
    if (port.pausing != port.announced) [[unlikely]] {
      send_pause(outbox, now, id);
    } else if (port.has_ahead) {
      pass_on(outbox, now, port, take_ahead(port), Unamended{});
    } else if (const ClassMask ready = port.link.ready_among(port.waiting)) {
      const Buffered& next = dequeue(id, port.link.choose(ready));
      start_sending(outbox, now, next.packet, next.passage);
    }
    await_if_needed(outbox, now, id);
  }

  void on_control(auto& outbox, Time now, const ControlEvent& message) {
    if (message.kind == ControlEvent::Kind::port_change) {
      change_port(outbox, now, faults_->changes[message.subject]);
    } else if (message.kind == ControlEvent::Kind::rerouting) {
      const Rerouting& rerouting = faults_->reroutings[message.subject];
      router_.reroute(rerouting.routes, rerouting.pinned_paths);
      await_rerouting(outbox, unit_, *faults_, message.subject + 1);
    } else {
      on_watchdog_alarm(outbox, now, static_cast<PortId>(message.subject / classes_),
                        static_cast<TrafficClass>(message.subject % classes_));
    }
  }

  // A busy window needs nearly every port.
  void expect(std::size_t arrivals) const {
    if (arrivals < ports_.size()) return;
    admission_.prefetch_accounts();
    for (const Port& port : ports_) prefetch_bytes(&port, 2 * kCacheLine);
    for (const Queue& queue : queues_) queue.packets.prefetch_ends();
  }

  [[nodiscard]] std::size_t port_count() const { return ports_.size(); }

  // The peak queue is that since the last call.
  PortCounters read_port(PortId id, Time now) {
    Port& port = ports_[id];
    PortCounters reading = port.link.read(now);
    reading.peak_queue = std::exchange(port.recent_peak, port.queued);
    port.link.counters.backlog = {};
    return reading;
  }

  // Those since the last call.
  std::vector<Incident> take_incidents() { return std::exchange(incidents_, {}); }

  [[nodiscard]] RandomStream marking_draws() const { return marking_; }
  void add_to(Totals& totals) const { totals.add(totals_); }

  void add_to(Activity& activity) const {
    activity.add(activity_);
    for (const Port& port : ports_) activity.pending += port.waiting;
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
                              .traffic_class = passage.traffic_class,
                              .held = ports_[passage.out].link.holds(passage.traffic_class),
                              .ingresses = {ingresses.begin(), ingresses.end()}});
    }
  }

 private:
  static constexpr PortId kNoPort = kMaxPorts;

  struct Buffered {
    P packet;
    Passage passage;
  };

  struct Queue {
    RingQueue<Buffered> packets;
    Bytes bytes;
  };

  struct Watch {
    Watchdog watchdog;
    Alarm alarm;
  };

  // An ordinary packet needs the first two lines of memory: up to the link's transmitter.
  struct alignas(kCacheLine) Port {
    Bytes queued{};  // In all traffic classes.
    Bytes recent_peak{};
    ClassMask waiting = 0;
    // The traffic classes that the peer should hold, and those that it has been told to.
    ClassMask pausing = 0;
    ClassMask announced = 0;
    bool has_ahead = false;
    Passage sending{};  // Of the packet last sent, until its buffer is freed.
    Bytes sending_size{};
    EcnMarker marker;
    LinkEnd link;
    RingQueue<P> ahead{};  // Packets that overtake the traffic classes.
  };

  struct Refusal {
    PortId port;
    DropCause cause;
  };

  Queue& queue_of(PortId port, TrafficClass traffic_class) {
    return queues_[(port * classes_) + traffic_class];
  }

  Watch& watch_of(PortId port, TrafficClass traffic_class) {
    return watches_[(port * classes_) + traffic_class];
  }

  [[gnu::noinline]] void obey(auto& outbox, Time now, PortId id, const P& frame) {
    ports_[id].link.obey(now, frame);
    for (TrafficClass traffic_class = 0; traffic_class < classes_; ++traffic_class)
      watch(outbox, now, id, traffic_class);
    await_if_needed(outbox, now, id);
  }

  std::optional<Refusal> find_way(Time now, const P& packet, Passage& passage) {
    if (const std::optional<DropCause> spoiled = ports_[passage.in].link.spoils_arrival()) {
      return Refusal{passage.in, *spoiled};
    }
    passage.out = route(now, packet);
    if (passage.out == kNoPort) return Refusal{passage.in, DropCause::failure};
    if (ports_[passage.out].link.down()) return Refusal{passage.out, DropCause::failure};
    return std::nullopt;
  }

  // Finds the packet a place in the buffer, or drops it and returns false.
  bool admit_exactly(auto& outbox, Time now, const P& packet, Passage& passage) {
    const bool may_begin_pausing = releases_late_ && !admission_.pausing(passage);
    if (may_begin_pausing) settle_for(now, passage, packet.size());
    if (!admission_.admit(passage, packet.size())) [[unlikely]] {
      const PortId port = config_->flow_control == FlowControl::pfc ? passage.in : passage.out;
      refuse(outbox, now, {port, DropCause::buffer}, packet, passage);
      return false;
    }
    if (admission_.pausing(passage) && !passage.in_egress_reserve) {
      note_backlog(now, passage, ports_[passage.out].queued + packet.size());
      if (may_begin_pausing) await_releases(outbox, now, passage);
    }
    announce(outbox, now, passage);
    return true;
  }

  [[gnu::noinline]] void refuse(auto& outbox, Time now, Refusal refusal, const P& packet,
                                Passage passage) {
    count_drop(now, refusal, packet);
    if (!config_->overtakes(packet)) return_credits(outbox, now, passage, packet.size());
  }

  PortId route(Time now, const P& packet) {
    if (router_.is_last_hop(packet)) return packet.leaf_port;
    const std::span<const PortId> ports = router_.choices(packet);
    if (ports.empty() || packet.label.switch_hops() + 1U == kMaxSwitchHops) return kNoPort;
    if (!packet.is_data() && !balances_replies_) return router_.hashed(packet, ports);
    const auto backlog = [&](PortId id) {
      const Port& port = ports_[id];
      if (port.link.down()) return kEndOfTime;
      const Transmitter& transmitter = port.link.transmitter;
      return std::max(transmitter.free_at() - now, Time{}) +
             transmitter.wire().clock.time_for(port.queued);
    };
    const RouteQuery query{.now = now, .packet = packet, .ports = ports, .router = router_};
    return std::visit([&](auto& balancer) { return balancer.choose(query, backlog); }, balancer_);
  }

  void count_drop(Time now, Refusal refusal, const P& packet) {
    activity_.on_loss(now);
    incidents_.push_back({now, Incident::Kind::drop, refusal.port});
    ports_[refusal.port].link.count_drop(refusal.cause, totals_);
    // Receivers count the hops of the packets that reach them.
    if (packet.is_data()) totals_.data_packet_hops += packet.label.after_switch().switch_hops();
  }

  void note_backlog(Time now, const Passage& passage, Bytes queued) {
    ports_[passage.in].link.counters.backlog.note(now, passage.out, queued);
  }

  void enqueue(auto& outbox, Time now, const P& packet, const Passage& passage) {
    Port& port = ports_[passage.out];
    const bool held = port.link.holds(passage.traffic_class);
    if (port.link.transmitter.idle(now) && !held) {
      release_sent(port);
      return start_sending(outbox, now, packet, passage);
    }
    Queue& queue = queue_of(passage.out, passage.traffic_class);
    Buffered& buffered = queue.packets.append();
    buffered.packet = packet;
    buffered.passage = passage;
    queue.packets.prefetch_back();
    queue.bytes += packet.size();
    port.queued += packet.size();
    port.waiting |= mask_of(passage.traffic_class);
    port.recent_peak = std::max(port.recent_peak, port.queued);
    if (config_->flow_control == FlowControl::credits) note_backlog(now, passage, port.queued);
    watch(outbox, now, passage.out, passage.traffic_class);
    if (!held) port.link.transmitter.await(outbox, now, passage.out);
  }

  // What these two return is valid until the next packet is queued.
  const Buffered& dequeue(PortId id, TrafficClass traffic_class) {
    Queue& queue = queue_of(id, traffic_class);
    const Buffered& next = queue.packets.take();
    queue.packets.prefetch_front();
    queue.bytes -= next.packet.size();
    ports_[id].queued -= next.packet.size();
    ports_[id].waiting ^= static_cast<ClassMask>((queue.packets.empty() ? 1 : 0) << traffic_class);
    return next;
  }
  static const P& take_ahead(Port& port) {
    port.has_ahead = port.ahead.size() > 1;
    return port.ahead.take();
  }

  void await_if_needed(auto& outbox, Time now, PortId id) {
    Port& port = ports_[id];
    if (port.link.ready_among(port.waiting) != 0 || port.has_ahead) {
      port.link.transmitter.await(outbox, now, id);
    }
  }

  void pass_on(auto& outbox, Time now, Port& port, const P& packet, const auto& amend) {
    activity_.on_sent();
    port.link.transmitter.send(outbox, now, packet, packet.size(), [&](P& sent) {
      sent.label = packet.label.after_switch();
      amend(sent);
    });
  }

  void start_sending(auto& outbox, Time now, const P& packet, const Passage& passage) {
    Port& port = ports_[passage.out];
    const Bytes behind = queue_of(passage.out, passage.traffic_class).bytes;
    const Bytes sent_before = port.link.transmitter.tx_bytes();
    pass_on(outbox, now, port, packet, [&](P& sent) {
      if (port.marker.may_mark(behind) && packet.is_data() && !packet.marked &&
          port.marker.marks(behind, marking_)) {
        sent.marked = true;
        ++port.link.counters.ecn_marks;
      }
      if constexpr (std::same_as<P, TelemetryPacket>) {
        if (!packet.is_data()) return;
        sent.hops[sent.hop_count++] = {.time = now,
                                       .port = (id_ << 16) | passage.out,
                                       .tx_bytes = static_cast<std::uint32_t>(sent_before.count()),
                                       .queue_bytes = static_cast<float>(behind.count()),
                                       .bytes_per_ps = static_cast<float>(
                                           port.link.rate().real() / 8 / kPicosecondsPerSecond)};
      }
    });
    port.link.count_in_class(now, passage.traffic_class, packet.size());
    if (config_->release == BufferRelease::start_of_sending) {
      return release(outbox, now, passage, packet.size());
    }
    port.sending = passage;
    port.sending_size = packet.size();
    if (!releases_late_ || admission_.pausing(passage)) {
      port.link.transmitter.await(outbox, now, passage.out);
    }
  }

  // If a packet is left there, it is one that is released late.
  void release_sent(Port& port) {
    admission_.release_quietly(port.sending, std::exchange(port.sending_size, {}));
  }

  void finish_sending(auto& outbox, Time now, PortId id) {
    Port& port = ports_[id];
    if ((releases_late_ && !admission_.pausing(port.sending)) || port.sending_size == Bytes{}) {
      return release_sent(port);
    }
    const Bytes size = std::exchange(port.sending_size, {});
    if (releases_late_ && admission_.may_resume_for_others(port.sending, size)) settle(now, id);
    release(outbox, now, port.sending, size);
  }

  // Makes the accounts exact, as PlainSwitch::settle does.
  [[gnu::noinline]] void settle(Time now, std::size_t turn) {
    for (std::size_t id = 0; id < ports_.size(); ++id) {
      if (ports_[id].link.transmitter.free_at() <= (id < turn ? now : now - 1_ps)) {
        release_sent(ports_[id]);
      }
    }
  }
  // Those that decide whether an arrival fits.
  [[gnu::noinline]] void settle_for(Time now, Passage passage, Bytes size) {
    if (admission_.couples_ports(size)) return settle(now, ports_.size());
    for (Port& port : ports_) {
      if (port.sending.in == passage.in && port.link.transmitter.free_at() <= now) {
        release_sent(port);
      }
    }
  }

  // The ingress has begun to pause, and its resume must not be late.
  [[gnu::noinline]] void await_releases(auto& outbox, Time now, Passage passage) {
    for (std::size_t id = 0; id < ports_.size(); ++id) {
      Port& port = ports_[id];
      if (port.sending.in == passage.in && port.sending_size > Bytes{}) {
        port.link.transmitter.await(outbox, now, static_cast<PortId>(id));
      }
    }
  }

  void release(auto& outbox, Time now, const Passage& passage, Bytes size) {
    admission_.release(passage, size);
    announce(outbox, now, passage);
    return_credits(outbox, now, passage, size);
  }

  void return_credits(auto& outbox, Time now, const Passage& passage, Bytes size) {
    if (config_->flow_control != FlowControl::credits) return;
    P frame = flow_control_frame<P>(PacketKind::credit, {}, credit_blocks(size));
    frame.traffic_class = passage.traffic_class;
    activity_.on_sent();
    ports_[passage.in].link.send_flow_control(outbox, now, frame);
  }

  // Tells the peer if the packet's ingress has begun or ceased to pause. A change that is undone
  // before its frame could leave needs no frame.
  void announce(auto& outbox, Time now, const Passage& passage) {
    Port& port = ports_[passage.in];
    if (admission_.pausing(passage) == ((port.pausing & mask_of(passage.traffic_class)) != 0))
      return;
    port.pausing ^= mask_of(passage.traffic_class);
    if (config_->pfc.frame == Bytes{}) return send_pause(outbox, now, passage.in);
    port.link.transmitter.await(outbox, now, passage.in);
  }

  [[gnu::noinline]] void send_pause(auto& outbox, Time now, PortId id) {
    Port& port = ports_[id];
    activity_.on_sent();
    port.link.send_flow_control(
        outbox, now, flow_control_frame<P>(PacketKind::pause, config_->pfc.frame, port.pausing));
    if (port.pausing == 0) incidents_.push_back({now, Incident::Kind::resume, id});
    if ((port.pausing & ~std::exchange(port.announced, port.pausing)) == 0) return;
    ++port.link.counters.pauses_sent;
    incidents_.push_back({now, Incident::Kind::pause, id});
  }

  void drop_queue(auto& outbox, Time now, PortId id, TrafficClass traffic_class, DropCause cause) {
    if (releases_late_) settle(now, ports_.size());
    while (!queue_of(id, traffic_class).packets.empty()) {
      const Buffered& next = dequeue(id, traffic_class);
      count_drop(now, {id, cause}, next.packet);
      release(outbox, now, next.passage, next.packet.size());
    }
  }

  void change_port(auto& outbox, Time now, const PortChange& change) {
    const PortId id = change.port.port;
    Port& port = ports_[id];
    port.link.change(now, change);
    while (change.down && port.has_ahead) {
      count_drop(now, {id, DropCause::failure}, take_ahead(port));
    }
    for (TrafficClass traffic_class = 0; traffic_class < classes_; ++traffic_class) {
      if (change.down) drop_queue(outbox, now, id, traffic_class, DropCause::failure);
      watch(outbox, now, id, traffic_class);
    }
  }

  void watch(auto& outbox, Time now, PortId id, TrafficClass traffic_class) {
    if (!has_watchdog_) return;
    auto& [watchdog, alarm] = watch_of(id, traffic_class);
    watchdog.observe(now, config_->pfc.watchdog.value_or(kEndOfTime),
                     ports_[id].link.holds(traffic_class),
                     !queue_of(id, traffic_class).packets.empty());
    alarm.set(outbox, unit_, watchdog.deadline(), ControlEvent::Kind::watchdog_alarm,
              (std::uint32_t{id} * classes_) + traffic_class);
  }

  void on_watchdog_alarm(auto& outbox, Time now, PortId id, TrafficClass traffic_class) {
    auto& [watchdog, alarm] = watch_of(id, traffic_class);
    alarm.on_ring(now);
    if (watchdog.deadline() <= now) {
      watchdog.on_deadline();
      if (watchdog.dropping()) {
        ++totals_.watchdog_trips;
        drop_queue(outbox, now, id, traffic_class, DropCause::watchdog);
      }
    }
    watch(outbox, now, id, traffic_class);
  }

  const SwitchConfig* config_;
  const FaultPlan* faults_;
  Router router_;
  Balancers::Any balancer_;
  bool balances_replies_;
  Admission admission_;
  bool releases_late_;
  bool has_watchdog_;
  std::vector<PortId> port_at_;
  TrafficClass classes_;
  std::vector<Port> ports_;
  std::vector<Queue> queues_;  // By port, then traffic class, as are the watches.
  std::vector<Watch> watches_;
  RandomStream marking_;
  Activity activity_;
  Totals totals_;
  std::vector<Incident> incidents_;
  NodeId id_;
  UnitId unit_;
};

}  // namespace fabricsim::sim
