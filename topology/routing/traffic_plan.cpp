#include "topology/routing/traffic_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <unordered_map>

#include "sim/base/random.h"
#include "topology/routing/destination_paths.h"
#include "topology/routing/static_paths.h"

namespace fabricsim::topology {
namespace {

// Returns whether the fabric has rails and no route between them, as a rail-only fabric does.
bool rails_are_isolated(const Fabric& fabric, const RouteMap& routes) {
  bool has_rails = false;
  for (NicId nic = 1; nic < fabric.network.nics.size(); ++nic) {
    const auto before = fabric.links_of(nic - 1);
    const auto links = fabric.links_of(nic);
    if (fabric.rail_of[nic] == fabric.rail_of[nic - 1] || before.empty() || links.empty()) continue;
    if (routes.switch_hops(before[0].peer, links[0].peer)) return false;
    has_rails = true;
  }
  return has_rails;
}

class Planner {
 public:
  Planner(const Fabric& fabric, const RouteMap& routes, const PlanOptions& options)
      : fabric_{fabric},
        nics_{fabric.network.nics},
        routes_{routes},
        options_{options},
        pxn_{effective_pxn(fabric, routes, options)} {}

  void add(const sim::Connection& connection) {
    const NicId to = connection.destination;
    sim::ConnectionPlan route{
        .source = connection.source,
        .relay = connection.medium == sim::Connection::Medium::network ? relay_for(connection) : to,
        .destination = to,
        .first_queue_pair = static_cast<sim::QueuePairId>(plan_.queue_pairs.size())};
    if (route.relay != to) add_queue_pairs(connection, route);
    plan_.connections.push_back(route);
  }

  sim::TrafficPlan finish() {
    if (options_.pinning == Pinning::even) {
      plan_.pinned_paths = pin_paths(fabric_, routes_, plan_.queue_pairs);
    } else if (options_.pinning == Pinning::by_destination) {
      plan_.pinned_paths = paths_by_destination(fabric_, routes_, plan_.queue_pairs);
    }
    return std::move(plan_);
  }

 private:
  // Returns the NIC by which a connection enters the network. With PXN, that is the one on the
  // destination's rail, or the destination itself if both are in one scale-up domain.
  [[nodiscard]] NicId relay_for(const sim::Connection& connection) const {
    const int rail = fabric_.rail_of[connection.destination];
    const int own_rail = fabric_.rail_of[connection.exit];
    const bool relays = pxn_ == Pxn::all || (pxn_ == Pxn::nccl && connection.belongs_to_nccl);
    if (!relays || rail == own_rail || rail == Fabric::kNoRail || own_rail == Fabric::kNoRail) {
      return connection.exit;
    }
    const NodeId server = nics_[connection.exit].server;
    if (fabric_.devices[server].domain ==
        fabric_.devices[nics_[connection.destination].server].domain) {
      return connection.destination;
    }
    for (const sim::Nic& nic : std::ranges::equal_range(nics_, server, {}, &sim::Nic::server)) {
      const auto id = static_cast<NicId>(&nic - nics_.data());
      if (fabric_.rail_of[id] == rail) return id;
    }
    return connection.exit;
  }

  void add_queue_pairs(const sim::Connection& connection, sim::ConnectionPlan& route) {
    const std::vector<PortPair> port_pairs =
        port_pairs_between(fabric_, routes_, route.relay, route.destination);
    if (port_pairs.empty()) throw NoRoute{explain_no_route(connection, route.relay)};
    const auto sets = static_cast<std::uint32_t>(options_.queue_pairs);
    route.queue_pair_count = sets * static_cast<std::uint32_t>(port_pairs.size());
    route.turns = options_.split || connection.carries_one_message ? 1 : sets;
    for (std::uint32_t pair = 0; pair < route.queue_pair_count; ++pair) {
      const PortPair& ports = port_pairs[pair % port_pairs.size()];
      plan_.queue_pairs.push_back(
          {.connection = static_cast<sim::ConnectionId>(plan_.connections.size()),
           .sender = ports.sender,
           .receiver = ports.receiver,
           .entropy = draw_entropy(route.relay, route.destination),
           .switch_hops = ports.switch_hops,
           .priority = connection.priority});
    }
  }

  // Draws a queue pair's input to the ECMP hash. The draw is keyed by the two NICs, so that traffic
  // between other NICs does not change this path.
  std::uint16_t draw_entropy(NicId from, NicId to) {
    const std::uint32_t earlier = pairs_between_[(std::uint64_t{from} << 32) | to]++;
    return static_cast<std::uint16_t>(
        RandomStream{options_.seed, Purpose::entropy, {from, to, earlier}}.next());
  }

  [[nodiscard]] std::string explain_no_route(const sim::Connection& connection, NicId relay) const {
    return fmt::format("no route from {} to {}: {}", fabric_.describe(connection.source),
                       fabric_.describe(connection.destination),
                       reason(relay, connection.destination));
  }

  [[nodiscard]] std::string reason(NicId from, NicId to) const {
    for (const NicId nic : {from, to}) {
      if (fabric_.links_of(nic).empty()) return fabric_.describe(nic) + " has no cable";
    }
    const std::string leaves =
        fmt::format("{} and {}", fabric_.node(fabric_.links_of(from)[0].peer).name,
                    fabric_.node(fabric_.links_of(to)[0].peer).name);
    const int rail = fabric_.rail_of[from];
    const bool has_spines = std::ranges::count(fabric_.devices, kSpineTier, &Device::tier) > 0;
    if (rail == Fabric::kNoRail || fabric_.rail_of[to] == Fabric::kNoRail ||
        (has_spines && !rails_are_isolated(fabric_, routes_))) {
      return fmt::format("no up-down path of at most {} switches joins {}", sim::kMaxSwitchHops,
                         leaves);
    }
    if (rail != fabric_.rail_of[to]) {
      return fmt::format(
          "they are on rails {} and {}, no spine joins {}, and PXN is off (fabric.pxn)", rail,
          fabric_.rail_of[to], leaves);
    }
    return fmt::format(
        "rail {} spans {}, and no spine joins them; a rail-only design can give each rail spines "
        "of its own (fabric.rail_spines)",
        rail, leaves);
  }

  const Fabric& fabric_;
  const std::vector<sim::Nic>& nics_;
  const RouteMap& routes_;
  const PlanOptions& options_;
  Pxn pxn_;
  sim::TrafficPlan plan_;
  std::unordered_map<std::uint64_t, std::uint32_t> pairs_between_;
};

}  // namespace

std::vector<PortPair> port_pairs_between(const Fabric& fabric, const RouteMap& routes, NicId from,
                                         NicId to, const std::set<sim::Endpoint>& down) {
  const std::span<const sim::Link> out = fabric.links_of(from);
  const std::span<const sim::Link> in = fabric.links_of(to);
  std::vector<PortPair> port_pairs;
  for (std::size_t port = 0; port < out.size(); ++port) {
    for (std::size_t shift = 0; shift < in.size(); ++shift) {
      const std::size_t far_port = (port + shift) % in.size();
      const sim::Endpoint sender = fabric.port_of(from, port);
      const sim::Endpoint receiver = fabric.port_of(to, far_port);
      const std::optional<int> hops = routes.switch_hops(out[port].peer, in[far_port].peer);
      if (!hops || !routes.switch_hops(in[far_port].peer, out[port].peer)) continue;
      if (down.contains(sender) || down.contains(receiver)) continue;
      port_pairs.push_back({sender, receiver, static_cast<std::uint8_t>(*hops)});
      break;
    }
  }
  return port_pairs;
}

Pxn effective_pxn(const Fabric& fabric, const RouteMap& routes, const PlanOptions& options) {
  if (options.pxn != Pxn::none && rails_are_isolated(fabric, routes)) return Pxn::all;
  return options.pxn.value_or(Pxn::none);
}

sim::TrafficPlan plan_traffic(const Fabric& fabric, const RouteMap& routes,
                              std::span<const std::shared_ptr<const sim::Job>> jobs,
                              const PlanOptions& options) {
  Planner planner{fabric, routes, options};
  for (const auto& job : jobs) {
    for (const sim::Connection& connection : job->connections()) planner.add(connection);
  }
  return planner.finish();
}

}  // namespace fabricsim::topology
