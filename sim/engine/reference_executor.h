// The plain way to run a model: one heap of all events. It is the oracle for the window executor.
#pragma once

#include <optional>

#include "sim/engine/event.h"
#include "sim/engine/executor.h"

namespace fabricsim::sim {

template <class Model>
class ReferenceExecutor final : public Executor {
 public:
  using Packet = Model::Packet;
  using ControlEvent = Model::ControlEvent;

  ReferenceExecutor(Model& model, std::size_t units) : model_{model}, posted_(units) {}

  // Before the run: gives a unit a message.
  void seed(Time time, UnitId unit, const ControlEvent& message) {
    Outbox{*this, unit}.post(time, unit, message);
  }

  [[nodiscard]] std::optional<Time> next_time() const override {
    return events_.empty() ? std::nullopt : std::optional{events_.top().time};
  }
  [[nodiscard]] Time last_event_time() const override { return last_event_time_; }

  void run_until(Time limit) override {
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
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet, const auto& amend) {
      executor.events_.push(Event<Model>::arrival(time, unit, inlet, amended(packet, amend)));
    }
    void post(Time time, UnitId unit, const ControlEvent& message) {
      const std::uint64_t stamp = message_stamp(self, executor.posted_[self]++);
      executor.events_.push(Event<Model>::posted(time, unit, stamp, message));
    }
  };

  Model& model_;
  EventHeap<Model> events_;
  std::vector<std::uint64_t> posted_;  // Messages, by sender.
  Time last_event_time_;
};

}  // namespace fabricsim::sim
