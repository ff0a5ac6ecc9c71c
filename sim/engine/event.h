// Events, and the one order in which every executor runs them.
#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <tuple>
#include <vector>

#include "sim/base/cache.h"
#include "sim/base/units.h"
#include "sim/engine/unit.h"

namespace fabricsim::sim {

// Later than any event, even one beyond the end of time.
inline constexpr Time kNever{std::numeric_limits<std::int64_t>::max()};

template <class Packet>
Packet amended(Packet packet, const auto& amend) {
  amend(packet);
  return packet;
}

// Events of equal time and unit run in this order.
enum class EventKind : std::uint8_t { timer, control, arrival };

template <class Model>
struct Event {
  Time time;
  UnitId unit = 0;
  EventKind kind = EventKind::timer;
  // The timer's id, the control event's stamp or the packet's inlet.
  std::uint64_t rank = 0;
  Model::Packet packet{};
  Model::ControlEvent control{};

  // A total order with no global counter, so it is the same however units are interleaved.
  bool operator>(const Event& other) const {
    if (time != other.time) return time > other.time;
    return std::tie(unit, kind, rank) > std::tie(other.unit, other.kind, other.rank);
  }

  static Event timer(Time time, UnitId unit, TimerId id) {
    return {.time = time, .unit = unit, .kind = EventKind::timer, .rank = id};
  }
  static Event arrival(Time time, UnitId unit, Inlet inlet, const Model::Packet& packet) {
    return {
        .time = time, .unit = unit, .kind = EventKind::arrival, .rank = inlet, .packet = packet};
  }
  static Event posted(Time time, UnitId unit, std::uint64_t stamp,
                      const Model::ControlEvent& control) {
    return {
        .time = time, .unit = unit, .kind = EventKind::control, .rank = stamp, .control = control};
  }

  template <Outbox<Model> Out>
  void run(Model& model, Out& outbox) const {
    model.with_unit(unit, [&](Unit<Model, Out> auto& target) {
      switch (kind) {
        case EventKind::timer:
          return target.on_timer(outbox, time, static_cast<TimerId>(rank));
        case EventKind::control:
          return target.on_control(outbox, time, control);
        case EventKind::arrival:
          return target.on_arrival(outbox, time, static_cast<Inlet>(rank), packet);
      }
    });
  }
};

template <class T>
using EarliestFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;
template <class Model>
using EventHeap = EarliestFirst<Event<Model>>;

template <class Heap>
auto pop_earliest(Heap& heap) {
  auto event = heap.top();
  heap.pop();
  return event;
}

// Stamps order control events of equal time: by sender, then by how many that sender has posted.
constexpr std::uint64_t control_stamp(UnitId sender, std::uint64_t posted) {
  constexpr int kCountBits = 40;
  return (std::uint64_t{sender} << kCountBits) | posted;
}

}  // namespace fabricsim::sim
