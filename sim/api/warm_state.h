// What a network keeps from one step of its jobs to the next. A run that starts from the state that
// another left goes on as that one would have.
#pragma once

#include <vector>

#include "sim/base/random.h"
#include "sim/model/congestion/all.h"

namespace fabricsim::sim {

struct WarmState {
  // One queue pair's congestion control. It refers to the settings of the Subnet that it ran in.
  struct Control {
    CongestionControls::Any scheme;
    Time clock_offset;   // The scheme's clock is this far ahead of the run's.
    Time last_feedback;  // By the run's clock: when the last ACK or CNP came.

    // A time of the next run is, to the scheme, `span` later than the same time of this run.
    void restart_after(Time span) {
      clock_offset += span;
      std::visit([&](auto& each) { each.on_switches_restart(span); }, scheme);
    }
  };

  // Both are empty for a cold start.
  std::vector<Control> controls;      // By queue pair.
  std::vector<RandomStream> marking;  // By switch.
};

}  // namespace fabricsim::sim
