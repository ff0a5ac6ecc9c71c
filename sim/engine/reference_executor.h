// The plain way to run a model: one heap of all events. It is the oracle for the window executor.
#pragma once

#include <optional>

#include "sim/engine/event.h"

namespace fabricsim::sim {

template <class Model>
class ReferenceExecutor {
 public:
  using Packet = Model::Packet;
  using Message = Model::Message;

  ReferenceExecutor(Model& model, std::size_t units) : model_{model}, stamps_{units} {}

  // Before the run: gives a unit a message at time zero.
  void seed(UnitId unit, const Message& message) {
    Outbox{*this, unit}.post(Time{}, unit, message);
  }

  // No event is earlier than this. Empty when no event is left.
  [[nodiscard]] std::optional<Time> next_time() const {
    return events_.empty() ? std::nullopt : std::optional{events_.top().time};
  }
  [[nodiscard]] Time last_event_time() const { return last_event_time_; }

  // Runs every event before `limit`.
  void run_until(Time limit) {
    while (!events_.empty() && events_.top().time < limit) {
      const Event<Model> event = pop_earliest(events_);
      Outbox outbox{*this, event.unit};
      event.run(model_, outbox);
      last_event_time_ = event.time;
    }
  }

 private:
  struct Outbox {
    ReferenceExecutor& executor;
    UnitId self;

    void wake(Time time, TimerId id) { executor.events_.push(Event<Model>::timer(time, self, id)); }
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet) {
      executor.events_.push(Event<Model>::arrival(time, unit, inlet, packet));
    }
    void post(Time time, UnitId unit, const Message& message) {
      executor.events_.push(Event<Model>::posted(time, unit, executor.stamps_.next(self), message));
    }
  };

  Model& model_;
  EventHeap<Model> events_;
  MessageStamps stamps_;
  Time last_event_time_;
};

}  // namespace fabricsim::sim
