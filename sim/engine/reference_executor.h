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

  // Before the run: gives a unit a control event.
  void seed(Time time, UnitId unit, const ControlEvent& control) {
    UnitOutbox{*this, unit}.post(time, unit, control);
  }

  [[nodiscard]] std::optional<Time> next_time() const override {
    return events_.empty() ? std::nullopt : std::optional{events_.top().time};
  }
  [[nodiscard]] Time last_event_time() const override { return last_event_time_; }

  void run_until(Time limit) override {
    while (!events_.empty() && events_.top().time < limit) {
      const Event<Model> event = pop_earliest(events_);
      UnitOutbox outbox{*this, event.unit};
      event.run(model_, outbox);
      last_event_time_ = event.time;
    }
  }

  void share_out(std::size_t count, const RangeWork& work) override { work(0, count); }

 private:
  struct UnitOutbox {
    static constexpr bool kRunsWindows = false;

    ReferenceExecutor& executor;
    UnitId self;

    void wake(Time time, TimerId id) { executor.events_.push(Event<Model>::timer(time, self, id)); }
    void send(Time time, UnitId unit, Inlet inlet, const Packet& packet, const auto& amend) {
      executor.events_.push(Event<Model>::arrival(time, unit, inlet, amended(packet, amend)));
    }
    void post(Time time, UnitId unit, const ControlEvent& control) {
      const std::uint64_t stamp = control_stamp(self, executor.posted_[self]++);
      executor.events_.push(Event<Model>::posted(time, unit, stamp, control));
    }
  };

  Model& model_;
  EventHeap<Model> events_;
  std::vector<std::uint64_t> posted_;  // Control events, by sender.
  Time last_event_time_;
};

}  // namespace fabricsim::sim
