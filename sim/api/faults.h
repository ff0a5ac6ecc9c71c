// Failures as the simulator runs them: `topology/` works out all their effects beforehand.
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
  double loss = 0;  // In addition to ModelConfig::link_loss.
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
  std::vector<Move> moves;            // The moves since the previous rerouting.
  std::vector<QueuePairId> stranded;  // The queue pairs that have no route.
};

// Each list is in order of time.
struct FaultPlan {
  std::vector<PortChange> changes;
  std::vector<Rerouting> reroutings;
};

}  // namespace fabricsim::sim
