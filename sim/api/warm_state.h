// What a network keeps from one step of its jobs to the next. A run that starts from the state that
// another left goes on as that one would have.
#pragma once

#include <any>
#include <vector>

#include "sim/base/random.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

struct WarmState {
  // One queue pair's congestion control.
  struct Control {
    // It points to the settings in the ModelConfig that it ran under. If it is empty, this queue
    // pair starts cold.
    std::any scheme;
    Time clock_offset;   // The scheme's clock was this far ahead of the run's.
    Time last_feedback;  // When the last ACK or CNP came, by the run's clock.
    // For the caller to set: a time of the next run is, to the scheme, this much later than the
    // same time of the last run.
    Time restart_after{};
  };

  // Both lists are empty for a cold start.
  std::vector<Control> controls;      // By queue pair.
  std::vector<RandomStream> marking;  // The draws for ECN, by switch.
};

}  // namespace fabricsim::sim
