// Works out what failures do to links, routes and queue pairs (docs/model/failures.md).
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/api/faults.h"
#include "topology/fabric.h"
#include "topology/routing/traffic_plan.h"

namespace fabricsim::topology {

struct Failure {
  enum class Effect : std::uint8_t { down, degraded, stuck_pausing };

  Time at;
  std::optional<Time> repair_at;
  // One end of each link: with `stuck_pausing`, the one that sends the PAUSE.
  std::vector<sim::Endpoint> links;
  Effect effect = Effect::down;
  std::optional<Rate> rate;  // With `degraded`, as is `loss`.
  double loss = 0;
};

// `convergence` runs from a link's change until routes follow. A change at time zero is known from
// the start.
sim::FaultPlan plan_faults(const Fabric& fabric, const sim::TrafficPlan& traffic,
                           std::span<const Failure> failures, Time convergence, bool detours,
                           Pinning pinning);

}  // namespace fabricsim::topology
