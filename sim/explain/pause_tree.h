// Follows flow control from the ports that it held to those that congested.
#pragma once

#include <optional>
#include <vector>

#include "sim/explain/scene.h"

namespace fabricsim::sim {

// The port whose queue is to blame, in the end, for holding this one. Itself if a NIC held it.
std::optional<PortIndex> root_of_hold(const Scene& scene, PortIndex held, Span span);

// With no job or step yet, and with ports and owners counted within the network.
struct PauseForest {
  std::vector<Findings::Pause> pauses;  // Tree by tree in order of time, and parents first.
  std::vector<Findings::Victim> victims;
  std::int64_t victim_count = 0;
};

// Of a large forest it keeps the earliest tree and those that held most.
PauseForest grow_pause_forest(const Scene& scene, Span span);

}  // namespace fabricsim::sim
