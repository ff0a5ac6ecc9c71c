// Follows flow control from the ports that it held to those that congested.
#pragma once

#include <optional>
#include <vector>

#include "sim/record/recording.h"

namespace fabricsim::sim {

// Returns the port whose queue is the root cause of the pauses at `held`, or `held` itself if a NIC
// paused it.
std::optional<PortIndex> root_of_hold(const Recording& recording, PortIndex held, Span span);

// The rows have no job or step yet, and their ports and owners are counted within the network.
struct PauseForest {
  std::vector<Findings::Pause> pauses;  // Tree by tree in order of time, and parents first.
  std::vector<Findings::Victim> victims;
  std::int64_t victim_count = 0;
};

// Finds the pause trees of a span. If they are large, it keeps the earliest and those that held
// most.
PauseForest grow_pause_forest(const Recording& recording, Span span);

}  // namespace fabricsim::sim
