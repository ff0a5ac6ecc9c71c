// Runs one window of a switch port by port, with no timers, no sort of the whole inbox, and no
// accounts of the buffer.
//
// That gives the same result as event by event if the ports cannot affect each other within the
// window: no route depends on a queue, and no PAUSE frame comes or can become due. A network with
// Subnet::has_independent_ports() cannot deadlock either, so no event of a batch is the run's last.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/model/switch/lanes.h"
#include "sim/model/switch/switch_port.h"

namespace fabricsim::sim {

template <class Features>
class Switch;

template <class Features, class Outbox>
class SwitchBatch {
 public:
  using Packet = Features::Packet;

  SwitchBatch(Switch<Features>& node, Outbox& outbox, const Batch<Packet>& batch)
      : switch_{node}, outbox_{outbox}, batch_{batch}, scratch_{this_threads_scratch()} {}

  // Returns when the first port that has more to send is free, or kNever.
  Time run(bool has_overtakers) {
    for (std::size_t index = 0; index < kPortsAhead; ++index) prefetch_queue(index);
    const Router router = switch_.router_;
    scratch_.lanes.fill(switch_.ports_.size(), batch_.arrivals,
                        [&](const Packet& packet) { return router.port_for(packet); });
    Time next = kNever;
    for (std::size_t index = 0; index < switch_.ports_.size(); ++index) {
      const auto id = static_cast<PortId>(index);
      prefetch_queue(index + kPortsAhead);
      Port& port = switch_.ports_[id];
      Transmitter& transmitter = port.link.transmitter;
      if (scratch_.lanes.is_empty(id) && !transmitter.awaited()) continue;
      const std::span entries = scratch_.lanes.sorted(id, batch_.arrivals);
      if constexpr (Features::kRecovery) {
        if (!entries.empty()) {
          switch_.activity_.add(
              {.pending = -std::ssize(entries), .last_end = time_of(entries.back())});
        }
      }
      const bool keeps_timer = transmitter.awaited() && transmitter.free_at() >= batch_.end;
      if (is_fifo(id, entries, has_overtakers)) {
        run_fifo(port, entries);
      } else {
        run_in_order(id, entries);
      }
      transmitter.set_awaited(keeps_timer || port.can_send());
      if (transmitter.awaited()) next = std::min(next, transmitter.free_at());
    }
    if constexpr (Features::kMarking) draw_marks();
    return next;
  }

 private:
  using Port = SwitchPort<Features>;
  using Entry = Lanes::Entry;

  static constexpr std::size_t kPortsAhead = 2;
  static constexpr std::uint32_t kUsualPacketsInWindow = 12;

  // A packet that has left its port, and may be marked.
  struct Undecided {
    Time start;
    PortId port = 0;
    Bytes behind;
    Time arrival;
    Packet packet;
  };

  struct Departure {
    Time start;
    Bytes before;  // What the port had sent until then in this window.
  };

  struct Scratch {
    Lanes lanes;
    std::vector<Departure> departures = std::vector<Departure>(1);
    std::vector<Undecided> undecided;
  };

  static Scratch& this_threads_scratch() {
    thread_local Scratch scratch;
    return scratch;
  }

  [[nodiscard]] Time time_of(Entry entry) const { return batch_.time_of(InboxSorter::key(entry)); }
  [[nodiscard]] const Packet& packet_of(Entry entry) const {
    return batch_.arrivals[InboxSorter::position(entry)].packet;
  }
  [[nodiscard]] Ingress ingress_of(Entry entry) const {
    return {.port = switch_.port_at_[batch_.inlet_of(InboxSorter::key(entry)) / 2]};
  }
  [[nodiscard]] bool is_overtaker(const Packet& packet) const {
    return overtakes<Features>(packet.label, switch_.ack_class_);
  }

  // Prefetches both ends of a port's queue, and a port that comes later still.
  void prefetch_queue(std::size_t index) const {
    if (index >= switch_.ports_.size()) return;
    prefetch(&switch_.ports_[index], 2 * kPortsAhead * sizeof(Port) / kCacheLine);
    prefetch(&switch_.ports_[index], 1 + (2 * kPortsAhead * sizeof(Port) / kCacheLine));
    const auto& queue = switch_.ports_[index].queue(0).packets;
    if (queue.empty()) return;
    for (std::uint32_t place = 0; place <= kUsualPacketsInWindow;
         place += kCacheLine / sizeof(queue[0])) {
      queue.prefetch_at(place);
      queue.prefetch_at(queue.size() + place);
    }
  }

  static void pass(PacketTrain<Outbox>& train, Time now, const Packet& packet) {
    train.send(now, packet, packet.size(),
               [&](Packet& sent) { sent.label = packet.label.after_switch(); });
  }
  void count_sent(std::int64_t packets) {
    if constexpr (Features::kRecovery) switch_.activity_.pending += packets;
  }

  // Whether the port's packets leave unmarked, and in the order in which they came.
  [[nodiscard]] bool is_fifo(PortId id, std::span<const Entry> entries, bool has_overtakers) const {
    const Port& port = switch_.ports_[id];
    if (!port.overtakers.empty() || port.link.holds(0)) return false;
    if constexpr (Features::kMarking) {
      const Bytes most =
          port.queued() + (switch_.subnet_->config.transport.largest_frame() * std::ssize(entries));
      if (switch_.marks_ && switch_.markers_[id].may_mark(most)) return false;
    }
    return !has_overtakers || std::ranges::none_of(entries, [&](Entry entry) {
      return is_overtaker(packet_of(entry));
    });
  }

  // Sends the old queue, then as many arrivals as there is time for, and queues the rest. Each of
  // these loops has few enough variables for the registers.
  void run_fifo(Port& port, std::span<const Entry> entries) {
    auto& queue = port.only_queue();
    const std::uint32_t old = queue.size();
    if (scratch_.departures.size() <= old + entries.size()) {
      scratch_.departures.resize(2 * (old + entries.size()));
    }
    Departure* departure = scratch_.departures.data();
    Bytes sent;
    std::uint32_t left_queue = 0;
    std::size_t passed = 0;
    bool has_waited = old > 0;
    {
      PacketTrain train{outbox_, port.link.transmitter};
      const auto waiting = queue.view();
      for (; left_queue < old && train.free_at() < batch_.end; ++left_queue) {
        const Packet& packet = waiting[left_queue].packet;
        *departure++ = {train.free_at(), std::exchange(sent, sent + packet.size())};
        pass(train, train.free_at(), packet);
      }
      for (; passed < entries.size() && train.free_at() < batch_.end; ++passed) {
        const Packet& packet = packet_of(entries[passed]);
        const Time arrival = time_of(entries[passed]);
        const Time start = std::max(arrival, train.free_at());
        has_waited |= start > arrival;
        *departure++ = {start, std::exchange(sent, sent + packet.size())};
        pass(train, start, packet);
      }
    }
    *departure = {kNever, sent};
    count_sent(left_queue + static_cast<std::int64_t>(passed));
    if (passed > 0) {
      port.note_sent(packet_of(entries[passed - 1]), ingress_of(entries[passed - 1]));
    } else if (left_queue > 0) {
      port.note_sent(queue[left_queue - 1].packet, queue[left_queue - 1].ingress);
    }
    if (!has_waited && passed == entries.size()) return;

    queue.drop(left_queue);
    std::uint32_t place = queue.size();
    queue.extend(static_cast<std::uint32_t>(entries.size() - passed));
    const auto slots = queue.view();
    for (const Entry entry : entries.subspan(passed)) {
      auto& [packet, ingress] = slots[place++];
      packet = packet_of(entry);
      ingress = ingress_of(entry);
    }
    measure_queue(port, entries, sent);
  }

  // Finds the length of the queue after each arrival, from the departures that run_fifo() has
  // listed.
  void measure_queue(Port& port, std::span<const Entry> entries, Bytes sent) const {
    const Departure* next = scratch_.departures.data();
    Bytes offered = port.queued();
    Bytes peak;
    for (const Entry entry : entries) {
      const Time now = time_of(entry);
      // Mostly at most one has left since the last arrival, which then takes no branch.
      next += next->start <= now ? 1 : 0;
      while (next->start <= now) ++next;
      offered += packet_of(entry).size();
      peak = std::max(peak, offered - next->before);
    }
    port.set_only_queue(offered - sent, peak);
  }

  // Takes a port's departures and arrivals in order of time.
  [[gnu::noinline, gnu::flatten]] void run_in_order(PortId id, std::span<const Entry> entries) {
    Port& port = switch_.ports_[id];
    PacketTrain train{outbox_, port.link.transmitter};
    const auto send = [&](Time now, const Packet& packet, Ingress ingress) {
      count_sent(1);
      port.note_sent(packet, ingress);
      if (!may_mark(id, packet)) return pass(train, now, packet);
      scratch_.undecided.push_back(
          {now, id, port.queued(), train.occupy(now, packet.size()), packet});
    };
    const auto overtake = [&](Time now, const Packet& packet) {
      count_sent(1);
      port.unreleased_bytes = 0;  // The packet before it has left.
      pass(train, now, packet);
    };
    const auto catch_up = [&](Time now) {
      while (train.free_at() <= now && port.can_send()) {
        if (port.overtakers.empty()) {
          const auto& [packet, ingress] = port.dequeue(0);
          send(train.free_at(), packet, ingress);
        } else {
          overtake(train.free_at(), port.overtakers.take());
        }
      }
    };
    for (const Entry entry : entries) {
      const Packet& packet = packet_of(entry);
      const Time now = time_of(entry);
      catch_up(now);
      if (!is_overtaker(packet)) {
        train.free_at() <= now && !port.link.holds(0) ? send(now, packet, ingress_of(entry))
                                                      : port.enqueue(packet, ingress_of(entry));
      } else if (train.free_at() > now) {
        port.overtakers.push(packet);
      } else {
        overtake(now, packet);
      }
    }
    catch_up(batch_.end - 1_ps);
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
  void draw_marks() {
    std::ranges::sort(scratch_.undecided, {},
                      [](const Undecided& each) { return std::pair{each.start, each.port}; });
    for (const auto& [start, id, behind, arrival, packet] : scratch_.undecided) {
      const Wire& wire = switch_.ports_[id].link.transmitter.wire();
      const bool is_marked = switch_.markers_[id].marks(behind, switch_.marking_);
      switch_.ledgers_[id].counters.ecn_marks += is_marked ? 1 : 0;
      outbox_.send(arrival, wire.peer, wire.inlet, packet, [is_marked](Packet& sent) {
        sent.label = sent.label.after_switch();
        sent.marked = is_marked;
      });
    }
    scratch_.undecided.clear();
  }

  Switch<Features>& switch_;
  Outbox& outbox_;
  const Batch<Packet> batch_;
  Scratch& scratch_;
};

}  // namespace fabricsim::sim
