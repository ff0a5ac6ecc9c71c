// Runs the windows of one thread's units. Nothing that a unit sends within a window reaches another
// within it, so each runs the whole window alone, with its state in the cache. The events of each
// unit run in the order of the reference executor.
#pragma once

#include <array>
#include <bit>
#include <cassert>
#include <optional>
#include <utility>
#include <vector>

#include "sim/engine/agenda.h"
#include "sim/engine/inbox_sorter.h"
#include "sim/engine/shard.h"

namespace fabricsim::sim {

// A model's units, with the events that wait for them. Each entry is touched only by the shard that
// owns the unit or group.
template <class Model>
struct UnitSet {
  Model& model;
  std::vector<Agenda<Model>> agendas;
  std::vector<EventHeap<Model>> group_events;
};

template <class Model>
class ShardOf final : public Shard {
 public:
  using Packet = Model::Packet;
  using ControlEvent = Model::ControlEvent;

  // The arguments must outlive the shard. `owners` gives each unit's shard.
  ShardOf(ShardId id, std::size_t most_shards, UnitSet<Model>& units, const WindowPlan& plan,
          std::span<const ShardId> owners)
      : Shard{plan},
        window_{plan.window},
        ring_span_{window_ * static_cast<std::int64_t>(plan.ring_size)},
        window_reciprocal_{((std::int64_t{1} << kReciprocalBits) / window_.count()) + 1},
        ring_size_{plan.ring_size},
        inlet_bits_{plan.inlet_bits},
        inboxes_(owners.size() * ring_size_),
        id_{id},
        units_{units},
        plan_{plan},
        owners_{owners},
        sorter_{static_cast<int>(std::bit_width<std::uint64_t>(window_.count() - 1)) + inlet_bits_},
        mail_(most_shards) {}

  // Before the run: gives a unit a control event.
  void seed(Time time, UnitId unit, const ControlEvent& control) {
    file_control(time, unit, stamp_of(unit), control);
  }

  WindowNumber run_window(WindowNumber window, Time limit, std::size_t side) override {
    start_ = window_ * window;
    end_ = start_ + window_;
    stop_ = std::min(end_, limit);
    for (std::size_t ahead = 0; ahead < ring_size_; ++ahead) {
      inboxes_ahead_[ahead] = &inbox_of(0, window + static_cast<WindowNumber>(ahead));
    }
    side_ = side;
    first_mailed_ = kNoWindow;
    for (auto& both_sides : mail_) both_sides[side].clear();

    calendar.open(window, [&](UnitId id) {
      prefetch_after(id);
      const std::uint32_t group = plan_.group_of[id];
      if (group != WindowPlan::kAlone) return run_group(group);
      units_.model.with_unit(id, [&](auto& unit) { this->run_alone(id, unit); });
    });
    pack_mail();
    return std::min(calendar.next(), first_mailed_);
  }

  void collect_mail(const Shard& sender, std::size_t side) override {
    const Mail& mail = static_cast<const ShardOf&>(sender).mail_[id_][side];
    take_own(mail.parcels, mail.arrivals, mail.controls, mail.far_packets);
  }

  void write_mail(ShardId receiver, std::size_t side, Message& message) const override {
    const Mail& mail = mail_[receiver][side];
    if (mail.empty()) return;
    put_list(message, mail.parcels);
    put_list(message, mail.arrivals);
    put_list(message, mail.controls);
    put_list(message, mail.far_packets);
  }

  void read_mail(MessageReader message) override {
    while (!message.at_end()) {
      const std::span parcels = message.list<Parcel>();
      const std::span arrivals = message.list<Arrival<Packet>>();
      const std::span controls = message.list<Letter<ControlEvent>>();
      take_own(parcels, arrivals, controls, message.list<Letter<Packet>>());
    }
  }

  void adopt(UnitId unit, Shard& former_owner) override {
    auto& former = static_cast<ShardOf&>(former_owner);
    const WindowNumber now = calendar.current();
    for (WindowNumber window = now; window < now + static_cast<WindowNumber>(ring_size_);
         ++window) {
      if (&former != this) std::swap(inbox_of(unit, window), former.inbox_of(unit, window));
      if (!inbox_of(unit, window).empty()) calendar.book(unit, window);
    }
    revisit(unit, units_.agendas[unit].next_time());
    const std::uint32_t group = plan_.group_of[unit];
    if (group != WindowPlan::kAlone) revisit_group(group);
  }

 private:
  // What a visit and a control event cost, in packets. They only steer the split between threads.
  static constexpr std::int64_t kVisitWork = 3;
  static constexpr std::int64_t kControlWork = 3;

  // Dividing by multiplying is exact while the ring's span times a window is below 2^this.
  static constexpr int kReciprocalBits = 52;

  // A run of consecutive arrivals in a Mail that all go to one inbox.
  struct Parcel {
    UnitId unit = 0;
    WindowNumber window = 0;
    std::size_t count = 0;
  };

  template <class Content>
  struct Letter {
    UnitId unit = 0;
    Dated<Content> event;
  };

  // All that one shard sends to another during one window.
  struct alignas(kCacheLine) Mail {
    std::vector<Parcel> parcels;
    std::vector<Arrival<Packet>> arrivals;  // Each parcel's arrivals in turn.
    std::vector<Letter<ControlEvent>> controls;
    std::vector<Letter<Packet>> far_packets;

    [[nodiscard]] bool empty() const {
      return parcels.empty() && controls.empty() && far_packets.empty();
    }

    void clear() {
      // A needless write would take the line from the receiver's cache.
      if (empty()) return;
      parcels.clear();
      arrivals.clear();
      controls.clear();
      far_packets.clear();
    }
  };

  // Sends packets to one inlet in order of time, and finds their inbox only once for each window.
  class Line {
   public:
    Line(ShardOf& shard, UnitId unit, Inlet inlet)
        : shard_{shard}, unit_{unit}, inlet_bits_{shard.inlet_bits_}, inlet_{inlet} {}
    Line(const Line&) = delete;
    Line& operator=(const Line&) = delete;
    ~Line() { close(); }

    void send(Time time, const Packet& packet, const auto& amend) {
      if (time >= until_ || next_ == limit_) [[unlikely]] {
        if (!open(time)) return shard_.deliver_far(unit_, {time, inlet_, amended(packet, amend)});
      }
      Arrival<Packet>& arrival = *next_++;
      prefetch(&arrival, 2);
      arrival.key = (static_cast<std::uint32_t>((time - from_).count()) << inlet_bits_) | inlet_;
      arrival.packet = packet;
      amend(arrival.packet);
    }

   private:
    // Returns false if the time is beyond the ring.
    bool open(Time time) {
      close();
      if (time - shard_.start_ >= shard_.ring_span_) return false;
      const std::int64_t windows = shard_.windows_in(time - shard_.start_);
      inbox_ = &shard_.inboxes_ahead_[windows][unit_];
      if (inbox_->needs_room()) shard_.make_room(unit_, shard_.calendar.current() + windows);
      std::tie(next_, limit_) = inbox_->room();
      from_ = shard_.start_ + (shard_.window_ * windows);
      until_ = from_ + shard_.window_;
      return true;
    }
    void close() {
      if (inbox_ != nullptr) inbox_->fill_until(next_);
    }

    ShardOf& shard_;
    UnitId unit_;
    int inlet_bits_;
    Inlet inlet_;
    Inbox<Packet>* inbox_ = nullptr;
    Arrival<Packet>* next_ = nullptr;
    Arrival<Packet>* limit_ = nullptr;
    Time from_;  // The inbox's window.
    Time until_;
  };

  // The outbox of a unit that runs alone.
  struct UnitOutbox {
    static constexpr bool kRunsWindows = true;

    ShardOf& shard;
    UnitId self;
    Agenda<Model>& own;

    Line line_to(UnitId unit, Inlet inlet) { return {shard, unit, inlet}; }
    void wake(Time time, TimerId id) { own.timers.push(time, id); }
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet, const auto& amend) {
      assert(time >= shard.end_);
      shard.deliver(time, unit, inlet, packet, amend);
    }
    void post(Time time, UnitId unit, const ControlEvent& control) {
      const std::uint64_t stamp = control_stamp(self, own.posted++);
      unit == self ? own.controls.push(time, stamp, control)
                   : shard.dispatch(time, unit, stamp, control);
    }
  };

  // The outbox of a unit in a group.
  struct GroupOutbox {
    static constexpr bool kRunsWindows = false;

    ShardOf& shard;
    UnitId self;
    EventHeap<Model>& events;

    void wake(Time time, TimerId id) { events.push(Event<Model>::timer(time, self, id)); }
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet, const auto& amend) {
      if (time >= shard.end_) return shard.deliver(time, unit, inlet, packet, amend);
      assert(shard.plan_.group_of[unit] == shard.plan_.group_of[self]);
      events.push(Event<Model>::arrival(time, unit, inlet, amended(packet, amend)));
    }
    void post(Time time, UnitId unit, const ControlEvent& control) {
      const std::uint64_t stamp = shard.stamp_of(self);
      if (time >= shard.end_) {
        return shard.dispatch(time, unit, stamp, control);
      }
      assert(shard.plan_.group_of[unit] == shard.plan_.group_of[self]);
      events.push(Event<Model>::posted(time, unit, stamp, control));
    }
  };

  Inbox<Packet>& inbox_of(UnitId unit, WindowNumber window) {
    return inboxes_[((window & (ring_size_ - 1)) * owners_.size()) + unit];
  }
  std::uint64_t stamp_of(UnitId sender) {
    return control_stamp(sender, units_.agendas[sender].posted++);
  }
  [[nodiscard]] WindowNumber window_of(Time time) const { return time.count() / window_.count(); }

  // `span` must be shorter than the ring's.
  [[nodiscard]] std::int64_t windows_in(Time span) const {
    return (span.count() * window_reciprocal_) >> kReciprocalBits;
  }

  // A shard has inboxes for every unit, so sending is the same whoever owns it.
  void deliver(Time time, UnitId unit, Inlet inlet, const Packet& packet, const auto& amend) {
    const Time ahead = time - start_;
    if (ahead >= ring_span_) [[unlikely]] {
      return deliver_far(unit, {time, inlet, amended(packet, amend)});
    }
    const std::int64_t windows = windows_in(ahead);
    Inbox<Packet>& inbox = inboxes_ahead_[windows][unit];
    if (inbox.needs_room()) [[unlikely]] {
      make_room(unit, calendar.current() + windows);
    }
    amend(inbox.push(key_of(ahead - (window_ * windows), inlet), packet));
  }

  [[gnu::noinline]] void make_room(UnitId unit, WindowNumber window) {
    Inbox<Packet>& inbox = inbox_of(unit, window);
    if (inbox.empty() && owners_[unit] == id_) {
      calendar.book(unit, window);
    } else if (inbox.empty()) {
      mail_for(unit, window).parcels.push_back({.unit = unit, .window = window});
    }
    inbox.make_room(1);
  }

  [[gnu::noinline]] void deliver_far(UnitId unit, const Dated<Packet>& packet) {
    if (owners_[unit] == id_) return file_packet(unit, packet);
    mail_for(unit, window_of(packet.time)).far_packets.push_back({unit, packet});
  }

  [[gnu::noinline]] void dispatch(Time time, UnitId unit, std::uint64_t stamp,
                                  const ControlEvent& control) {
    assert(time >= end_);
    if (owners_[unit] == id_) return file_control(time, unit, stamp, control);
    mail_for(unit, window_of(time)).controls.push_back({unit, {time, stamp, control}});
  }

  Mail& mail_for(UnitId unit, WindowNumber window) {
    first_mailed_ = std::min(first_mailed_, window);
    return mail_[owners_[unit]][side_];
  }

  void take_own(std::span<const Parcel> parcels, std::span<const Arrival<Packet>> arrivals,
                std::span<const Letter<ControlEvent>> controls,
                std::span<const Letter<Packet>> far_packets) {
    for (const auto& [unit, window, count] : parcels) {
      if (owners_[unit] == id_) {
        inbox_of(unit, window).append(arrivals.first(count));
        calendar.book(unit, window);
      }
      arrivals = arrivals.subspan(count);
    }
    for (const auto& [unit, control] : controls) {
      if (owners_[unit] == id_) file_control(control.time, unit, control.rank, control.content);
    }
    for (const auto& [unit, packet] : far_packets) {
      if (owners_[unit] == id_) file_packet(unit, packet);
    }
  }

  void pack_mail() {
    for (auto& both_sides : mail_) {
      Mail& mail = both_sides[side_];
      for (auto& [unit, window, count] : mail.parcels) {
        const std::span arrivals = inbox_of(unit, window).arrivals();
        mail.arrivals.insert(mail.arrivals.end(), arrivals.begin(), arrivals.end());
        count = arrivals.size();
        inbox_of(unit, window).clear();
      }
    }
  }

  void file_control(Time time, UnitId unit, std::uint64_t stamp, const ControlEvent& control) {
    units_.agendas[unit].controls.push(time, stamp, control);
    calendar.book(unit, window_of(time));
  }
  void file_packet(UnitId unit, const Dated<Packet>& packet) {
    units_.agendas[unit].far_packets.push(packet.time, packet.rank, packet.content);
    calendar.book(unit, window_of(packet.time));
  }

  // Makes sure that `unit` runs in the window that holds `time`.
  void revisit(UnitId unit, Time time) {
    if (time == kNever) return;
    const WindowNumber window = window_of(time);
    if (window > calendar.current()) return calendar.book(unit, window);
    left_events = true;
  }
  void revisit_group(std::uint32_t group) {
    const EventHeap<Model>& events = units_.group_events[group];
    if (!events.empty()) revisit(events.top().unit, events.top().time);
  }

  [[nodiscard]] std::uint32_t key_of(Time offset, Inlet inlet) const {
    return (static_cast<std::uint32_t>(offset.count()) << inlet_bits_) | inlet;
  }
  [[nodiscard]] Time arrival_time(std::uint32_t key) const {
    return start_ + Time{key >> inlet_bits_};
  }
  [[nodiscard]] Inlet arrival_inlet(std::uint32_t key) const {
    return static_cast<Inlet>(key & ((1U << inlet_bits_) - 1));
  }

  // A unit's state is a chain of pointers, each to memory that has left the cache. So one more
  // link is fetched in each of the turns before its own. Only a unit that is due is this thread's.
  [[gnu::flatten]] void prefetch_after(UnitId id) {
#pragma GCC unroll 4
    for (int depth = 0; depth < kPrefetchDepths; ++depth) {
      const UnitId soon = id + kPrefetchDepths - depth;
      if (!calendar.is_due(soon)) continue;
      const Inbox<Packet>& inbox = inboxes_ahead_[0][soon];
      if (depth == 0) {
        inbox.prefetch_start();
        units_.agendas[soon].timers.prefetch_next();
      }
      units_.model.with_unit(soon, [&](const auto& unit) {
        if constexpr (requires { unit.prefetch_state(depth, inbox.arrivals()); }) {
          unit.prefetch_state(depth, inbox.arrivals());
        }
      });
    }
  }

  // Returns the unit's inbox for this window, after adding the far packets that are now due.
  [[gnu::noinline]] Inbox<Packet>& fill_inbox(UnitId id) {
    Inbox<Packet>& inbox = inboxes_ahead_[0][id];
    auto& far_packets = units_.agendas[id].far_packets;
    while (far_packets.first_time() < end_) {
      const auto [time, inlet, packet] = far_packets.pop();
      inbox.make_room(1);
      inbox.push(key_of(time - start_, static_cast<Inlet>(inlet)), packet);
    }
    return inbox;
  }

  void count_work(UnitId id, std::int64_t events) {
    work_of[id] += events;
    work += events;
  }

  // Returns the entries of the packets that arrive before the stop, in order. One more entry
  // follows them, for the last picosecond before the stop, so that the remaining timers run too.
  std::span<InboxSorter::Entry> sort_until_stop(auto& unit,
                                                std::span<const Arrival<Packet>> packets) {
    std::span entries = sorter_.sort(packets, [&](const Packet& packet) {
      if constexpr (requires { unit.absorb(packet); }) return stop_ == end_ && unit.absorb(packet);
      return false;
    });
    for (; !entries.empty() && arrival_time(InboxSorter::key(entries.back())) >= stop_;
         entries = entries.first(entries.size() - 1)) {
      left_events = true;
    }
    *(entries.data() + entries.size()) = InboxSorter::entry(key_of(stop_ - 1_ps - start_, 0), 0);
    return entries;
  }

  void run_alone(UnitId id, Unit<Model, UnitOutbox> auto& unit) {
    Agenda<Model>& own = units_.agendas[id];
    own.timers.keep_up_with(start_);
    Inbox<Packet>& inbox = fill_inbox(id);
    const std::span packets = inbox.arrivals();
    if constexpr (requires { unit.expect(packets.size()); }) unit.expect(packets.size());
    UnitOutbox outbox{*this, id, own};
    count_work(id, kVisitWork + std::ssize(packets));
    if (!run_batch(unit, outbox, packets)) run_events(unit, outbox, packets);
    inbox.clear();
    revisit(id, own.next_time());
  }

  // Returns whether the unit has run the whole window by itself.
  [[gnu::flatten, gnu::noinline]] bool run_batch(auto& unit, UnitOutbox& outbox,
                                                 std::span<const Arrival<Packet>> packets) {
    const Batch<Packet> batch{start_, end_, inlet_bits_, packets};
    if constexpr (requires { unit.run_batch(outbox, batch); }) {
      Agenda<Model>& own = outbox.own;
      if (stop_ == end_ && own.controls.first_time() >= end_) {
        if (const std::optional<Time> next = unit.run_batch(outbox, batch)) {
          own.timers.clear();
          own.own_timer = *next;
          return true;
        }
      }
      own.own_timer = kNever;
      unit.end_batches(outbox);
    }
    return false;
  }

  // Merges the unit's sorted inbox with its timers and control events.
  [[gnu::flatten, gnu::noinline]] void run_events(auto& unit, UnitOutbox outbox,
                                                  std::span<const Arrival<Packet>> packets) {
    Agenda<Model>& own = outbox.own;
    const std::span entries = sort_until_stop(unit, packets);
    Time last_timer;
    std::int64_t timers = 0;
    for (const InboxSorter::Entry* entry = entries.data();; ++entry) {
      const Time arrival = arrival_time(InboxSorter::key(*entry));
      while (true) {
        if (own.timers.has_due(std::min(arrival, own.controls.first_time()))) {
          last_timer = own.timers.next_time();
          unit.on_timer(outbox, last_timer, own.timers.pop());
          ++timers;
        } else if (own.controls.first_time() <= arrival) {
          run_control(unit, outbox);
        } else {
          break;
        }
      }
      if (entry == entries.data() + entries.size()) break;
      const Arrival<Packet>& next = packets[InboxSorter::position(*entry)];
      unit.on_arrival(outbox, arrival, arrival_inlet(InboxSorter::key(*entry)), next.packet);
    }
    if constexpr (requires { unit.finish_window(outbox, stop_); }) {
      own.own_timer = unit.finish_window(outbox, stop_ - 1_ps);
    }
    const Time last_arrival =
        entries.empty() ? Time{} : arrival_time(InboxSorter::key(entries.back()));
    last_event_time = std::max({last_event_time, last_timer, last_arrival});
    count_work(outbox.self, timers);
  }

  [[gnu::noinline]] void run_control(auto& unit, UnitOutbox& outbox) {
    const auto [now, stamp, control] = outbox.own.controls.pop();
    last_event_time = std::max(last_event_time, now);
    count_work(outbox.self, kControlWork);
    unit.on_control(outbox, now, control);
  }

  // Units joined by links shorter than the window run it together, from one heap.
  void run_group(std::uint32_t group) {
    EventHeap<Model>& events = units_.group_events[group];
    for (const UnitId id : plan_.groups[group]) {
      calendar.cancel_visit(id);
      Inbox<Packet>& inbox = fill_inbox(id);
      for (const auto& [key, packet] : inbox.arrivals()) {
        events.push(Event<Model>::arrival(arrival_time(key), id, arrival_inlet(key), packet));
      }
      inbox.clear();
      Agenda<Model>& own = units_.agendas[id];
      while (own.controls.first_time() < end_) {
        const auto [time, stamp, control] = own.controls.pop();
        events.push(Event<Model>::posted(time, id, stamp, control));
      }
      revisit(id, own.next_time());
    }
    while (!events.empty() && events.top().time < stop_) {
      const Event<Model> event = pop_earliest(events);
      GroupOutbox outbox{*this, event.unit, events};
      event.run(units_.model, outbox);
      last_event_time = std::max(last_event_time, event.time);
      count_work(event.unit, kControlWork);
    }
    revisit_group(group);
  }

  // The current window, and where it stops if the limit is within it.
  Time start_;
  Time end_;
  Time stop_;

  Time window_;
  Time ring_span_;
  std::int64_t window_reciprocal_;
  std::size_t ring_size_;
  int inlet_bits_;
  std::vector<Inbox<Packet>> inboxes_;  // By place in the ring, then by unit.
  // The inbox of unit 0 for the current window and each that follows. Other units' come after it.
  std::array<Inbox<Packet>*, WindowPlan::kLargestRing> inboxes_ahead_{};

  ShardId id_;
  UnitSet<Model>& units_;
  const WindowPlan& plan_;
  std::span<const ShardId> owners_;
  InboxSorter sorter_;
  std::size_t side_ = 0;
  WindowNumber first_mailed_ = kNoWindow;
  alignas(kCacheLine) std::vector<std::array<Mail, 2>> mail_;  // By receiver, then by side.
};

}  // namespace fabricsim::sim
