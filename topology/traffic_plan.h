// Decides how each connection crosses a fabric: by which NIC, on which planes, along which paths.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>

#include "sim/job.h"
#include "topology/fabric.h"
#include "topology/routing.h"

namespace fabricsim::topology {

enum class Routing : std::uint8_t { ecmp, pinned };

struct PlanOptions {
  Routing routing = Routing::ecmp;
  // Cross-rail traffic first crosses the scale-up domain to the GPU on the destination's rail.
  // Unset: only where the network does not join the rails.
  std::optional<bool> pxn;
  std::uint64_t seed = 0;
};

// The message names the pair and the reason.
struct NoRoute : std::runtime_error {
  using runtime_error::runtime_error;
};

sim::TrafficPlan plan_traffic(const Fabric& fabric, const RouteMap& routes,
                              std::span<sim::Job* const> jobs, const PlanOptions& options);

}  // namespace fabricsim::topology
