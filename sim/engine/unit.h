// What a model must offer to an executor, and what the executor offers in return.
//
// A model is a set of units that share nothing. It provides the small value types `Packet` and
// `ControlEvent`, and with_unit(id, function), which calls function(unit) with the unit's own type.
#pragma once

#include <cstdint>

#include "sim/base/units.h"

namespace fabricsim::sim {

using UnitId = std::uint32_t;
using TimerId = std::uint16_t;
// One of a unit's inputs. Packets that arrive at the same time run in the order of their inlets.
using Inlet = std::uint16_t;

// To copy a packet just after changing one of its fields stalls the processor until that write has
// reached the cache. So the packet path copies first, and then has a function amend the copy.
struct Unamended {
  void operator()(const auto& /*packet*/) const {}
};

// A unit's only way to affect the future. An outbox is valid during one call of a handler.
template <class T, class Model>
concept Outbox = requires(T& outbox, Time time, TimerId timer, UnitId unit, Inlet inlet,
                          const Model::Packet& packet, const Model::ControlEvent& event) {
  // Sets one of the unit's own timers, at most a minute ahead. A timer cannot be cancelled.
  outbox.wake(time, timer);
  // Delivers a copy of the packet to another unit, after calling amend(copy). The delay is at least
  // that of their Coupling, and an inlet takes one packet at a time.
  outbox.send(time, unit, inlet, packet, Unamended{});
  // Delivers a control event: to the unit itself at any time, or to another within the Lookahead.
  outbox.post(time, unit, event);
};

// A whole switch or a whole server. Its handlers are called in order of time, on one thread at a
// time. They may write only the unit's own state, and read only that and the immutable plan.
//
// For speed alone, a unit may also provide:
//   prefetch_state(depth, arrivals)   called shortly before it runs a window, once for each depth
//   expect(arrival_count)             called just before it runs a window
//
// A unit that runs a window alone may also spare the executor some events. Its state at the end of
// the window, and all that it has sent, must be as if they had run, and so must the time of its
// next event, which decides when ports are read. None of them may be the last event of the run.
//   absorb(packet)                    returns true if it has dealt with a packet whose time and
//                                     order do not matter, in place of on_arrival()
//   run_batch(outbox, batch)          runs all timers and arrivals of the window in any order, or
//                                     returns nothing and leaves them to the executor
//   end_batches(outbox)               is called if it leaves them, and sets the timers that it kept
//   finish_window(outbox, last)        runs those of its timers up to `last` that it has not set
// run_batch() and finish_window() return the time of the first timer that the unit is keeping for
// itself, or kNever. An outbox under which they are called says so by kRunsWindows. Its
// line_to(unit, inlet) sends packets in order of time more quickly than send(). Nothing else may be
// sent while it exists.
template <class T, class Model, class Out>
concept Unit =
    Outbox<Out, Model> && requires(T& unit, Out& outbox, Time now, TimerId timer, Inlet inlet,
                                   const Model::Packet& packet, const Model::ControlEvent& event) {
      // Called when a timer that the unit has set is due. At equal times, timers come first.
      unit.on_timer(outbox, now, timer);
      // Called for each control event that is due, after the timers of that time.
      unit.on_control(outbox, now, event);
      // Called when a packet has arrived whole, after the timers and control events of that time.
      unit.on_arrival(outbox, now, inlet, packet);
    };

}  // namespace fabricsim::sim
