// The fast way to run a model. Nothing that a unit sends within a window reaches another within
// it, so each unit runs the whole window alone, with its state in the cache. The events of each
// unit run in the order of the reference executor.
#pragma once

#include <bit>
#include <cassert>
#include <optional>
#include <utility>
#include <vector>

#include "sim/engine/event.h"
#include "sim/engine/executor.h"
#include "sim/engine/inbox.h"
#include "sim/engine/timer_queue.h"
#include "sim/engine/window_plan.h"

namespace fabricsim::sim {

template <class Model>
class WindowExecutor final : public Executor {
 public:
  using Packet = Model::Packet;
  using Message = Model::Message;

  WindowExecutor(Model& model, WindowPlan plan)
      : model_{model},
        plan_{std::move(plan)},
        ring_span_{plan_.window * static_cast<std::int64_t>(plan_.ring_size)},
        window_reciprocal_{(~std::uint64_t{0} / plan_.window.count()) + 1},
        units_(plan_.group_of.size()),
        group_events_(plan_.groups.size()),
        ring_(plan_.ring_size, Slot{.inboxes = std::vector<Inbox<Packet>>(units_.size()),
                                    .due = {},
                                    .is_due = std::vector<bool>(units_.size())}),
        stamps_{units_.size()},
        sorter_{static_cast<int>(std::bit_width<std::uint64_t>(plan_.window.count() - 1)) +
                plan_.inlet_bits} {}

  // Before the run: gives a unit a message.
  void seed(Time time, UnitId unit, const Message& message) {
    overflow_.push(Event<Model>::posted(time, unit, stamps_.next(unit), message));
  }

  [[nodiscard]] std::optional<Time> next_time() const override {
    if (cut_short_) return start_;
    std::optional<Time> next;
    if (!overflow_.empty()) next = plan_.window * (overflow_.top().time.count() / window_ps());
    for (std::size_t ahead = 0; ahead < ring_.size(); ++ahead) {
      if (ring_[(current_ + ahead) % ring_.size()].due.empty()) continue;
      const Time start = start_ + (plan_.window * static_cast<std::int64_t>(ahead));
      return std::min(start, next.value_or(start));
    }
    return next;
  }
  [[nodiscard]] Time last_event_time() const override { return last_event_time_; }

  void run_until(Time limit) override {
    for (auto next = next_time(); next && *next < limit && !cut_short_; next = next_time()) {
      current_ = (current_ + ((*next - start_).count() / window_ps())) % ring_.size();
      start_ = *next;
      end_ = std::min(start_ + plan_.window, limit);
      run_window();
    }
  }

 private:
  // What waits for one coming window.
  struct Slot {
    std::vector<Inbox<Packet>> inboxes;  // By unit.
    std::vector<UnitId> due;             // Units with something to do; the others cost nothing.
    std::vector<bool> is_due;
  };

  struct UnitEvents {
    TimerQueue timers;
    EventHeap<Model> messages;  // Of the current window only.
  };

  // The outbox of a unit that runs alone.
  struct Outbox {
    WindowExecutor& executor;
    UnitId self;
    UnitEvents& own;
    Time next_message = kEndOfTime;

    void wake(Time time, TimerId id) { own.timers.push(time, id); }
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet) {
      assert(time >= executor.end_);
      executor.deliver(time, unit, inlet, packet);
    }
    void post(Time time, UnitId unit, const Message& message) {
      const auto event = Event<Model>::posted(time, unit, executor.stamps_.next(self), message);
      if (time >= executor.end_) return executor.overflow_.push(event);
      assert(unit == self);
      own.messages.push(event);
      note_next_message();
    }
    void note_next_message() {
      next_message = own.messages.empty() ? kEndOfTime : own.messages.top().time;
    }
  };

  // The outbox of a unit in a group.
  struct GroupOutbox {
    WindowExecutor& executor;
    UnitId self;
    EventHeap<Model>& events;

    void wake(Time time, TimerId id) { events.push(Event<Model>::timer(time, self, id)); }
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet) {
      if (time >= executor.end_) return executor.deliver(time, unit, inlet, packet);
      assert(executor.plan_.group_of[unit] == executor.plan_.group_of[self]);
      events.push(Event<Model>::arrival(time, unit, inlet, packet));
    }
    void post(Time time, UnitId unit, const Message& message) {
      (time >= executor.end_ ? executor.overflow_ : events)
          .push(Event<Model>::posted(time, unit, executor.stamps_.next(self), message));
    }
  };

  [[nodiscard]] std::int64_t window_ps() const { return plan_.window.count(); }

  // Division by the window's length. Exact below 2^32, which no ring exceeds.
  [[nodiscard]] std::size_t windows_in(Time span) const {
    return static_cast<std::size_t>(
        (Uint128{window_reciprocal_} * static_cast<std::uint64_t>(span.count())) >> 64);
  }
  Slot& slot_ahead(std::size_t windows) {
    return ring_[(current_ + windows) & (plan_.ring_size - 1)];
  }

  static void make_due(Slot& slot, UnitId unit) {
    if (slot.is_due[unit]) return;
    slot.is_due[unit] = true;
    slot.due.push_back(unit);
  }

  void deliver(Time time, UnitId unit, Inlet inlet, const Packet& packet) {
    const Time ahead = time - start_;
    if (ahead >= ring_span_) [[unlikely]] {
      return overflow_.push(Event<Model>::arrival(time, unit, inlet, packet));
    }
    const std::size_t windows = windows_in(ahead);
    const auto offset = static_cast<std::uint32_t>(ahead.count() - (windows * window_ps()));
    Slot& slot = slot_ahead(windows);
    Inbox<Packet>& inbox = slot.inboxes[unit];
    if (inbox.empty()) make_due(slot, unit);
    inbox.push_back({(offset << plan_.inlet_bits) | inlet, packet});
  }

  // Sees to it that `unit` runs in the window that holds `time`.
  void revisit(UnitId unit, Time time) {
    const Time ahead = time - start_;
    if (ahead < plan_.window) {
      cut_short_ = true;
    } else if (ahead < ring_span_) {
      make_due(slot_ahead(windows_in(ahead)), unit);
    } else {
      overflow_.push(Event<Model>::timer(time, unit, 0));
    }
  }

  void admit_overflow(Slot& slot) {
    while (!overflow_.empty() && overflow_.top().time < end_) {
      const Event<Model> event = pop_earliest(overflow_);
      make_due(slot, event.unit);
      if (event.kind == EventKind::message) units_[event.unit].messages.push(event);
      if (event.kind == EventKind::arrival) {
        deliver(event.time, event.unit, static_cast<Inlet>(event.rank), event.packet);
      }
    }
  }

  void run_window() {
    Slot& slot = ring_[current_];
    admit_overflow(slot);
    // Neighbours in number are neighbours in memory, and mostly send to the same inboxes.
    std::vector<UnitId> due = std::exchange(slot.due, std::move(spare_due_));
    std::ranges::sort(due);
    for (const UnitId id : due) {
      if (!slot.is_due[id]) continue;  // It ran with its group.
      if (const std::uint32_t group = plan_.group_of[id]; group != WindowPlan::kAlone) {
        run_group(group, slot);
      } else {
        model_.with_unit(id, [&](auto& unit) { run_alone(id, unit, slot.inboxes[id]); });
        slot.is_due[id] = false;
      }
    }
    due.clear();
    spare_due_ = std::move(due);
    if (end_ < start_ + plan_.window && next_time()) cut_short_ = true;
  }

  [[nodiscard]] Time arrival_time(std::uint32_t key) const {
    return start_ + Time{key >> plan_.inlet_bits};
  }
  [[nodiscard]] Inlet arrival_inlet(std::uint32_t key) const {
    return static_cast<Inlet>(key & ((1U << plan_.inlet_bits) - 1));
  }

  // Merges the unit's sorted inbox with its timers and messages.
  [[gnu::flatten]] void run_alone(UnitId id, auto& unit, Inbox<Packet>& inbox) {
    UnitEvents& own = units_[id];
    own.timers.move_origin(start_);
    Outbox outbox{*this, id, own};
    outbox.note_next_message();
    const Time last_moment = end_ - 1_ps;
    Time now = last_event_time_;
    for (auto arrivals = sorter_.sort(inbox);; arrivals = arrivals.subspan(1)) {
      const Time arrival =
          arrivals.empty() ? end_ : arrival_time(InboxSorter::key(arrivals.front()));
      const Time through = std::min(arrival, last_moment);
      while (std::min(own.timers.next_time(), outbox.next_message) <= through) {
        if (own.timers.next_time() <= outbox.next_message) {
          now = own.timers.next_time();
          unit.on_timer(outbox, now, own.timers.pop());
        } else {
          now = outbox.next_message;
          run_message(unit, outbox);
        }
      }
      if (arrival > last_moment) {
        cut_short_ = cut_short_ || !arrivals.empty();
        break;
      }
      now = arrival;
      const Arrival<Packet>& next = inbox[InboxSorter::position(arrivals.front())];
      unit.on_arrival(outbox, now, arrival_inlet(next.key), next.packet);
    }
    inbox.clear();
    last_event_time_ = std::max(last_event_time_, now);
    if (!own.timers.empty()) revisit(id, own.timers.next_time());
  }

  [[gnu::noinline]] static void run_message(auto& unit, Outbox& outbox) {
    const Event<Model> event = pop_earliest(outbox.own.messages);
    outbox.note_next_message();
    unit.on_message(outbox, event.time, event.message);
  }

  // Units joined by links shorter than the window run it together, from one heap.
  void run_group(std::uint32_t group, Slot& slot) {
    EventHeap<Model>& events = group_events_[group];
    for (const UnitId id : plan_.groups[group]) {
      if (!slot.is_due[id]) continue;
      slot.is_due[id] = false;
      for (const auto& [key, packet] : slot.inboxes[id]) {
        events.push(Event<Model>::arrival(arrival_time(key), id, arrival_inlet(key), packet));
      }
      slot.inboxes[id].clear();
      while (!units_[id].messages.empty()) events.push(pop_earliest(units_[id].messages));
    }
    while (!events.empty() && events.top().time < end_) {
      const Event<Model> event = pop_earliest(events);
      GroupOutbox outbox{*this, event.unit, events};
      event.run(model_, outbox);
      last_event_time_ = std::max(last_event_time_, event.time);
    }
    if (!events.empty()) revisit(events.top().unit, events.top().time);
  }

  Model& model_;
  WindowPlan plan_;
  Time ring_span_;
  std::uint64_t window_reciprocal_;
  std::vector<UnitEvents> units_;
  std::vector<EventHeap<Model>> group_events_;
  std::vector<Slot> ring_;
  // Messages of later windows, and packets and timers beyond the ring.
  EventHeap<Model> overflow_;
  MessageStamps stamps_;
  InboxSorter sorter_;
  std::vector<UnitId> spare_due_;

  std::size_t current_ = 0;  // The slot of the window that begins at start_.
  Time start_;
  Time end_;
  Time last_event_time_;
  bool cut_short_ = false;  // The limit fell within a window, and events were left.
};

}  // namespace fabricsim::sim
