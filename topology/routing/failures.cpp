#include "topology/routing/failures.h"

#include <algorithm>
#include <map>
#include <set>

#include "topology/routing/destination_paths.h"
#include "topology/routing/static_paths.h"
#include "topology/routing/traffic_plan.h"

namespace fabricsim::topology {
namespace {

using sim::Endpoint;

// A failure that affects a port. `is_named_end` is false at the far end of a link in
// Failure::links.
struct PortFailure {
  const Failure* failure;
  bool is_named_end;
};

// Returns a port's state at `now`. Failures may overlap: the link is down while any holds it down,
// and runs at the lowest of their rates.
sim::PortChange state_at(const Fabric& fabric, Endpoint end,
                         std::span<const PortFailure> port_failures, Time now) {
  sim::PortChange state{.at = now, .port = end, .rate = fabric.network.link_at(end).rate};
  for (const auto& [failure, is_named_end] : port_failures) {
    if (now < failure->at || now >= failure->repair_at.value_or(kEndOfTime)) continue;
    state.down |= failure->effect == Failure::Effect::down;
    state.stuck_pausing |= failure->effect == Failure::Effect::stuck_pausing && is_named_end;
    state.rate = std::min(state.rate, failure->rate.value_or(state.rate));
    state.loss += (1 - state.loss) * failure->loss;
  }
  return state;
}

std::vector<sim::PortChange> port_changes(const Fabric& fabric, std::span<const Failure> failures) {
  std::map<Endpoint, std::vector<PortFailure>> port_failures;
  std::set<std::pair<Time, Endpoint>> change_times;
  for (const Failure& failure : failures) {
    for (const Endpoint named : failure.links) {
      const sim::Link& link = fabric.network.link_at(named);
      for (const Endpoint end : {named, Endpoint{link.peer, link.peer_port}}) {
        port_failures[end].push_back({&failure, end == named});
        change_times.emplace(failure.at, end);
        if (failure.repair_at) change_times.emplace(*failure.repair_at, end);
      }
    }
  }
  std::vector<sim::PortChange> changes;
  changes.reserve(change_times.size());
  for (const auto& [time, end] : change_times) {
    changes.push_back(state_at(fabric, end, port_failures[end], time));
  }
  return changes;
}

class Rerouter {
 public:
  Rerouter(const Fabric& fabric, const sim::TrafficPlan& traffic, Pinning pinning)
      : fabric_{fabric}, traffic_{traffic}, pinning_{pinning}, pairs_{traffic.queue_pairs} {}

  sim::Rerouting reroute(Time at, const RouteOptions& options) {
    const RouteMap routes{fabric_, options};
    sim::Rerouting result{
        .at = at, .routes = routes.routes(), .pinned_paths = {}, .moves = {}, .stranded = {}};
    for (sim::QueuePairId id = 0; id < pairs_.size(); ++id) {
      sim::QueuePairPlan& pair = pairs_[id];
      const PortPair ports = choose_ports(id, routes, options.down);
      if (ports.sender != pair.sender || ports.receiver != pair.receiver) {
        result.moves.push_back({id, ports.sender, ports.receiver});
      }
      if (ports.switch_hops == 0) result.stranded.push_back(id);
      pair.sender = ports.sender;
      pair.receiver = ports.receiver;
      pair.switch_hops = ports.switch_hops;
    }
    if (pinning_ == Pinning::even) {
      result.pinned_paths = repin_paths(fabric_, routes, pairs_, traffic_.pinned_paths);
    } else if (pinning_ == Pinning::by_destination) {
      result.pinned_paths = paths_by_destination(fabric_, routes, pairs_, options.down);
    }
    return result;
  }

 private:
  // Returns a queue pair's original ports while they have a route, and otherwise those of another
  // plane. If no plane has a route, it keeps its current ports, with no switch hops.
  [[nodiscard]] PortPair choose_ports(sim::QueuePairId id, const RouteMap& routes,
                                      const std::set<Endpoint>& down) const {
    const sim::QueuePairPlan& first = traffic_.queue_pairs[id];
    if (const auto own = join_ports(fabric_, routes, first.sender, first.receiver, down)) {
      return *own;
    }
    const sim::ConnectionPlan& route = traffic_.connections[first.connection];
    const std::vector<PortPair> candidates =
        port_pairs_between(fabric_, routes, fabric_.network.nic_of(route.relay),
                           fabric_.network.nic_of(route.destination), down);
    if (candidates.empty()) return {pairs_[id].sender, pairs_[id].receiver, 0};
    const auto own = std::ranges::find(candidates, first.sender, &PortPair::sender);
    return own != candidates.end() ? *own : candidates[first.entropy % candidates.size()];
  }

  const Fabric& fabric_;
  const sim::TrafficPlan& traffic_;
  Pinning pinning_;
  std::vector<sim::QueuePairPlan> pairs_;  // The queue pairs after the reroutings so far.
};

}  // namespace

sim::FaultPlan plan_faults(const Fabric& fabric, const sim::TrafficPlan& traffic,
                           std::span<const Failure> failures, Time convergence, bool detours,
                           Pinning pinning) {
  sim::FaultPlan plan{.changes = port_changes(fabric, failures), .reroutings = {}};
  if (plan.changes.empty()) return plan;
  Rerouter rerouter{fabric, traffic, pinning};
  RouteOptions options{.detours = detours};
  for (auto change = plan.changes.begin(); change != plan.changes.end();) {
    const Time now = change->at;
    bool changed = false;
    for (; change != plan.changes.end() && change->at == now; ++change) {
      changed |= change->down ? options.down.insert(change->port).second
                              : options.down.erase(change->port) > 0;
    }
    const Time known_at = now == Time{} ? now : now + convergence;
    if (changed) plan.reroutings.push_back(rerouter.reroute(known_at, options));
  }
  return plan;
}

}  // namespace fabricsim::topology
