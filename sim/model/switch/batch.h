// Runs one window of a switch port by port, with no timers and no sort of the whole inbox.
//
// That gives the same result as event by event if the ports cannot affect each other within the
// window: no ingress pauses even if all that arrives stays, and no route depends on a queue.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "sim/model/switch/lanes.h"
#include "sim/model/switch/switch_port.h"

namespace fabricsim::sim {

template <class Features>
class Switch;

template <class Features>
class SwitchBatch {
 public:
  using Packet = Features::Packet;

  SwitchBatch(Switch<Features>& node, const Batch<Packet>& batch)
      : switch_{node}, batch_{batch}, scratch_{this_threads_scratch()} {}

  // Returns when the first port that has more to send is free, or kNever. Returns nothing, and
  // changes nothing, if the window must run event by event.
  std::optional<Time> run(auto& outbox) {
    const std::size_t ports = switch_.ports_.size();
    if (!is_calm()) return std::nullopt;
    if (scratch_.lanes.size() < ports) scratch_.lanes.resize(ports);
    if (!fill_lanes() || !switch_.admission_.admit_all_without_pause(scratch_.bytes_in)) {
      for (Lane& lane : std::span{scratch_.lanes}.first(ports)) lane.clear();
      return std::nullopt;
    }
    Time next = kNever;
    for (std::size_t id = 0; id < ports; ++id) {
      Port& port = switch_.ports_[id];
      if (scratch_.lanes[id].empty() && !port.link.transmitter.awaited()) continue;
      run_port(outbox, static_cast<PortId>(id));
      if (port.link.transmitter.awaited()) next = std::min(next, port.link.transmitter.free_at());
    }
    if constexpr (Features::kMarking) draw_marks(outbox);
    return next;
  }

 private:
  using Port = SwitchPort<Features>;

  // A packet that has left its port, and may be marked.
  struct Undecided {
    Time start;
    PortId port = 0;
    Bytes behind;
    Time arrival;
    Packet packet;
  };

  struct Scratch {
    std::vector<Lane> lanes;      // By the port by which packets leave.
    std::vector<Bytes> bytes_in;  // By the port by which they came.
    std::vector<Undecided> undecided;
  };

  static Scratch& this_threads_scratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  // Whether no port is pausing its peer, or has yet to tell it to resume.
  [[nodiscard]] bool is_calm() const {
    return std::ranges::none_of(
        switch_.ports_, [](const Port& port) { return (port.pausing | port.announced) != 0; });
  }

  [[nodiscard]] PortId ingress_of(std::uint32_t key) const {
    return switch_.port_at_[batch_.inlet_of(key) / 2];
  }

  // Returns false if a PAUSE frame has come.
  bool fill_lanes() {
    scratch_.bytes_in.assign(switch_.ports_.size(), Bytes{});
    Lane* const lanes = scratch_.lanes.data();
    Bytes* const bytes_in = scratch_.bytes_in.data();
    const Router router = switch_.router_;
    for (std::size_t position = 0; position < batch_.arrivals.size(); ++position) {
      const auto& [key, packet] = batch_.arrivals[position];
      if (packet.is_flow_control()) [[unlikely]] {
        return false;
      }
      lanes[router.port_for(packet)].add(key, position);
      if (!overtakes<Features>(packet.label, switch_.ack_class_))
        bytes_in[ingress_of(key)] += packet.size();
    }
    return true;
  }

  void run_port(auto& outbox, PortId id) {
    Port& port = switch_.ports_[id];
    Transmitter transmitter = port.link.transmitter;  // The copy stays in registers.
    auto line = outbox.line();
    const bool is_held = port.link.holds(0);
    const auto can_send = [&] {
      return (!is_held && !port.queue(0).packets.empty()) || !port.overtakers.empty();
    };
    const auto pass = [&](Time now, const Packet& packet) {
      if constexpr (Features::kRecovery) switch_.activity_.on_sent();
      transmitter.send(line, now, packet, packet.size(),
                       [&](Packet& sent) { sent.label = packet.label.after_switch(); });
    };
    const auto send = [&](Time now, const Packet& packet, Ingress ingress) {
      switch_.release_unpaused(port);
      port.unreleased = ingress;
      port.unreleased_bytes = packet.buffer_bytes;
      if (!may_mark(id, packet)) return pass(now, packet);
      transmitter.occupy(now, packet.size());
      scratch_.undecided.push_back({now, id, port.queued(),
                                    transmitter.free_at() + transmitter.wire().packet_delay,
                                    packet});
    };
    const auto catch_up = [&](Time now) {
      while (transmitter.free_at() <= now && can_send()) {
        if (!port.overtakers.empty()) [[unlikely]] {
          pass(transmitter.free_at(), port.overtakers.take());
        } else {
          const auto& [packet, ingress] = port.dequeue(0);
          send(transmitter.free_at(), packet, ingress);
        }
      }
    };

    for (const Lane::Entry entry : scratch_.lanes[id].take()) {
      const Packet& packet = batch_.arrivals[InboxSorter::position(entry)].packet;
      const Time now = batch_.time_of(InboxSorter::key(entry));
      const Ingress ingress{.port = ingress_of(InboxSorter::key(entry))};
      if constexpr (Features::kRecovery) switch_.activity_.add({.pending = -1, .last_end = now});
      catch_up(now);
      const bool is_free = transmitter.free_at() <= now;
      if (overtakes<Features>(packet.label, switch_.ack_class_)) [[unlikely]] {
        is_free ? pass(now, packet) : port.overtakers.push(packet);
      } else {
        is_free && !is_held ? send(now, packet, ingress) : port.enqueue(packet, ingress);
      }
    }
    catch_up(batch_.end - 1_ps);
    if (switch_.releases_at_start_) switch_.release_unpaused(port);
    transmitter.set_awaited(can_send());
    port.link.transmitter = transmitter;
  }

  [[nodiscard]] bool may_mark(PortId id, const Packet& packet) const {
    if constexpr (Features::kMarking) {
      return switch_.marks_ && packet.is_data() && !packet.marked &&
             switch_.markers_[id].may_mark(switch_.ports_[id].queued());
    }
    return false;
  }

  // All ports draw from one stream, so they do so in the order in which their timers would have
  // run.
  void draw_marks(auto& outbox) {
    std::ranges::sort(scratch_.undecided, {},
                      [](const Undecided& each) { return std::pair{each.start, each.port}; });
    for (const auto& [start, id, behind, arrival, packet] : scratch_.undecided) {
      const Wire& wire = switch_.ports_[id].link.transmitter.wire();
      const bool is_marked = switch_.markers_[id].marks(behind, switch_.marking_);
      switch_.ledgers_[id].counters.ecn_marks += is_marked ? 1 : 0;
      switch_.activity_.on_sent();
      outbox.send(arrival, wire.peer, wire.inlet, packet, [is_marked](Packet& sent) {
        sent.label = sent.label.after_switch();
        sent.marked = is_marked;
      });
    }
    scratch_.undecided.clear();
  }

  Switch<Features>& switch_;
  const Batch<Packet> batch_;
  Scratch& scratch_;
};

}  // namespace fabricsim::sim
