// Decides how each connection crosses a fabric: by which NIC, on which planes, along which paths.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <vector>

#include "sim/api/job.h"
#include "topology/fabric.h"
#include "topology/routing/routing.h"

namespace fabricsim::topology {

// Says how paths are fixed before the run. With `none`, the switches choose during it.
enum class Pinning : std::uint8_t { none, even, by_destination };

// Says which traffic uses PXN, that is, first crosses the scale-up domain to the GPU whose NIC has
// the position of the destination's. `nccl` covers NCCL's traffic, and all traffic if no spine
// joins the rails.
enum class Pxn : std::uint8_t { none, nccl, all };

// Says how a NIC whose links are bonded gives each queue pair one of them.
enum class Bonding : std::uint8_t { round_robin, hash };

struct PlanOptions {
  Pinning pinning = Pinning::none;
  std::int64_t queue_pairs = 1;  // Per connection and plane.
  // If true, the queue pairs share each message, instead of taking messages in turn.
  bool split = false;
  // If unset, PXN is `all` where no spine joins the rails, and `none` elsewhere.
  std::optional<Pxn> pxn{};
  // If unset, a connection has queue pairs on each of a NIC's links.
  std::optional<Bonding> bonding{};
  std::uint64_t seed = 0;
};

// Reports two NICs with no route between them. The message names both, and the reason.
struct NoRoute : std::runtime_error {
  using runtime_error::runtime_error;
};

// The two ports between which a queue pair can run.
struct PortPair {
  sim::Endpoint sender;
  sim::Endpoint receiver;
  std::uint8_t switch_hops = 0;
};

// Returns the two ports if both work, and routes join them in both directions.
std::optional<PortPair> join_ports(const Fabric& fabric, const RouteMap& routes,
                                   sim::Endpoint sender, sim::Endpoint receiver,
                                   const std::set<sim::Endpoint>& down = {});

// Returns a pair for each working port of `from` that has a route to `to`, so one per plane.
std::vector<PortPair> port_pairs_between(const Fabric& fabric, const RouteMap& routes, NicId from,
                                         NicId to, const std::set<sim::Endpoint>& down = {});

// Returns the PXN mode that takes effect on this fabric.
Pxn effective_pxn(const Fabric& fabric, const RouteMap& routes, const PlanOptions& options);

sim::TrafficPlan plan_traffic(const Fabric& fabric, const RouteMap& routes,
                              std::span<const std::shared_ptr<const sim::Job>> jobs,
                              const PlanOptions& options);

}  // namespace fabricsim::topology
