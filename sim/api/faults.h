// Failures as the simulator runs them: all is worked out beforehand, by `topology/`.
#pragma once

#include <vector>

#include "sim/api/network.h"

namespace fabricsim::sim {

// The state of one end of a link from `at` on.
struct PortChange {
  Time at;
  Endpoint port;
  bool down = false;
  bool stuck_pausing = false;
  Rate rate;
  double loss = 0;  // Beyond that of every link.
};

// A queue pair whose plane has failed carries on between other ports of its NICs.
struct Move {
  QueuePairId queue_pair = 0;
  Endpoint sender;
  Endpoint receiver;
};

// The routes from `at` on.
struct Rerouting {
  Time at;
  Routes routes;
  std::vector<PinnedPath> pinned_paths;
  std::vector<Move> moves;            // Since the rerouting before.
  std::vector<QueuePairId> stranded;  // Those that have no route.
};

// Each list is in order of time.
struct FaultPlan {
  std::vector<PortChange> changes;
  std::vector<Rerouting> reroutings;
};

}  // namespace fabricsim::sim
