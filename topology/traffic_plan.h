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

struct PlanOptions {
  bool pinned = false;
  std::int64_t queue_pairs = 1;  // Per connection and plane.
  bool split = false;            // They share each message, and do not take messages in turn.
  // Cross-rail traffic first crosses the scale-up domain to the GPU on the destination's rail.
  // Unset: only where the network does not join the rails.
  std::optional<bool> pxn{};
  std::uint64_t seed = 0;
};

// The message names the pair and the reason.
struct NoRoute : std::runtime_error {
  using runtime_error::runtime_error;
};

// The two ports between which a queue pair can run.
struct Way {
  sim::Endpoint sender;
  sim::Endpoint receiver;
  std::uint8_t switch_hops = 0;
};

// One for each working port of `from` from which `to` can be reached, so one per plane.
std::vector<Way> ways_between(const Fabric& fabric, const RouteMap& routes, NicId from, NicId to,
                              const std::set<sim::Endpoint>& down = {});

sim::TrafficPlan plan_traffic(const Fabric& fabric, const RouteMap& routes,
                              std::span<sim::Job* const> jobs, const PlanOptions& options);

}  // namespace fabricsim::topology
