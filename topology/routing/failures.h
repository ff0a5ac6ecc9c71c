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
  // Holds one end of each failed link. With `stuck_pausing`, it is the end that sends PAUSE.
  std::vector<sim::Endpoint> links;
  Effect effect = Effect::down;
  std::optional<Rate> rate;  // `rate` and `loss` apply only with `degraded`.
  double loss = 0;
};

// Returns the port changes and reroutings that the failures cause. Routes follow a link's change
// after `convergence`, but a change at time zero is known from the start.
sim::FaultPlan plan_faults(const Fabric& fabric, const sim::TrafficPlan& traffic,
                           std::span<const Failure> failures, Time convergence, bool detours,
                           Pinning pinning);

}  // namespace fabricsim::topology
