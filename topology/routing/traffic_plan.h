// Decides how each connection crosses a fabric: by which NIC, on which planes, along which paths.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>

#include "sim/api/job.h"
#include "topology/fabric.h"
#include "topology/routing/routing.h"

namespace fabricsim::topology {

// How paths are chosen before the run. With `none`, the switches choose.
enum class Pinning : std::uint8_t { none, even, by_destination };

// Which traffic for another rail first crosses the scale-up domain to the GPU on that rail. With
// `nccl`, other traffic does so too where no spine joins the rails.
enum class Pxn : std::uint8_t { none, nccl, all };

struct PlanOptions {
  Pinning pinning = Pinning::none;
  std::int64_t queue_pairs = 1;  // Per connection and plane.
  bool split = false;            // They share each message, and do not take messages in turn.
  std::optional<Pxn> pxn{};  // Unset: all traffic where no spine joins the rails, and else none.
  std::uint64_t seed = 0;
};

// The message names the pair and the reason.
struct NoRoute : std::runtime_error {
  using runtime_error::runtime_error;
};

// The two ports between which a queue pair can run.
struct PortPair {
  sim::Endpoint sender;
  sim::Endpoint receiver;
  std::uint8_t switch_hops = 0;
};

// One for each working port of `from` from which `to` can be reached, so one per plane.
std::vector<PortPair> port_pairs_between(const Fabric& fabric, const RouteMap& routes, NicId from,
                                         NicId to, const std::set<sim::Endpoint>& down = {});

// What `options.pxn` comes to on this fabric.
Pxn pxn_on(const Fabric& fabric, const RouteMap& routes, const PlanOptions& options);

sim::TrafficPlan plan_traffic(const Fabric& fabric, const RouteMap& routes,
                              std::span<sim::Job* const> jobs, const PlanOptions& options);

}  // namespace fabricsim::topology
