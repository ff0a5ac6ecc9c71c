// How long messages take when nothing is in their way.
#pragma once

#include "sim/explain/critical_path.h"
#include "sim/record/sender_loads.h"

namespace fabricsim::sim {

// Returns all ports that a leg's packets may have crossed, which are none if the leg used no NIC.
Path path_of(const Recording& recording, const Leg& leg, Direction direction);
inline Direction direction_of(const Leg& leg) {
  return leg.kind == WaitKind::clear_to_send ? Direction::replies : Direction::data;
}

// Returns the picoseconds that a leg takes beyond its sending time. `path` is the leg's own.
double latency_of(const Recording& recording, const Leg& leg, const Path& path);

}  // namespace fabricsim::sim
