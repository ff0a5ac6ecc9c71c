// Events, and the one order in which every executor runs them.
//
// A model is a set of units that share nothing. For an executor it provides:
//   Packet, ControlEvent             small value types
//   with_unit(id, function)     calls function(unit), with the unit's own type
// A unit provides on_timer(outbox, now, id), on_arrival(outbox, now, inlet, packet) and
// on_control(outbox, now, message). Through the outbox it can
//   wake(time, id)                           set a timer of its own, within a minute
//   send(time, unit, inlet, packet, amend)   a copy, after amend(copy); one per inlet and time
//   post(time, unit, message)
// For speed alone, it may provide
//   prefetch_state(depth, arrivals)   in the turns before its own, for each depth (cache.h) in turn
//   expect(arrival_count)             as its turn begins
//
// To copy a packet just after changing a field of it stalls the processor until that write has
// reached the cache. So the packet path copies first, and then amends the copy.
#pragma once

#include <cstdint>
#include <limits>
#include <queue>
#include <tuple>
#include <vector>

#include "sim/base/cache.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

using UnitId = std::uint32_t;
using TimerId = std::uint16_t;
// One of a unit's ways in. Packets that arrive at the same time run in the order of their inlets.
using Inlet = std::uint16_t;

// Later than any event, even one beyond the end of time.
inline constexpr Time kNever{std::numeric_limits<std::int64_t>::max()};

struct Unamended {
  void operator()(const auto& /*packet*/) const {}
};

template <class Packet>
Packet amended(Packet packet, const auto& amend) {
  amend(packet);
  return packet;
}

// In order of precedence at equal times.
enum class EventKind : std::uint8_t { timer, message, arrival };

template <class Model>
struct Event {
  Time time;
  UnitId unit = 0;
  EventKind kind = EventKind::timer;
  // The timer's id, the message's stamp or the packet's inlet.
  std::uint64_t rank = 0;
  Model::Packet packet{};
  Model::ControlEvent message{};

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
                      const Model::ControlEvent& message) {
    return {
        .time = time, .unit = unit, .kind = EventKind::message, .rank = stamp, .message = message};
  }

  void run(Model& model, auto& outbox) const {
    model.with_unit(unit, [&](auto& target) {
      switch (kind) {
        case EventKind::timer:
          return target.on_timer(outbox, time, static_cast<TimerId>(rank));
        case EventKind::message:
          return target.on_control(outbox, time, message);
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

// Stamps order messages of equal time: by sender, then by how many that sender has posted.
constexpr std::uint64_t message_stamp(UnitId sender, std::uint64_t posted) {
  constexpr int kCountBits = 40;
  return (std::uint64_t{sender} << kCountBits) | posted;
}

}  // namespace fabricsim::sim
