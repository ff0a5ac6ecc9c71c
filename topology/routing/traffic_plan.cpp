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
    if (fabric.devices[fabric.network.nics[nic].server].is_aggregation_node) break;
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
    const sim::GpuId to = connection.destination;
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
  // Returns the GPU by whose NIC a connection enters the network. With PXN, that NIC has the
  // position of the destination's. If both are in one scale-up domain, the destination itself is
  // returned.
  [[nodiscard]] sim::GpuId relay_for(const sim::Connection& connection) const {
    const bool relays = pxn_ == Pxn::all || (pxn_ == Pxn::nccl && connection.is_nccl_send);
    if (!relays) return connection.exit;
    const NicId from = fabric_.network.nic_of(connection.exit);
    const NicId to = fabric_.network.nic_of(connection.destination);
    const Device& here = fabric_.devices[nics_[from].server];
    const Device& there = fabric_.devices[nics_[to].server];
    const int position = fabric_.position_of(to);
    if (!here.has_gpus() || !there.has_gpus() || position == fabric_.position_of(from)) {
      return connection.exit;
    }
    if (here.domain == there.domain) return connection.destination;
    for (const sim::Nic& nic :
         std::ranges::equal_range(nics_, nics_[from].server, {}, &sim::Nic::server)) {
      const auto id = static_cast<NicId>(&nic - nics_.data());
      if (fabric_.position_of(id) == position) return id;
    }
    return connection.exit;
  }

  void add_queue_pairs(const sim::Connection& connection, sim::ConnectionPlan& route) {
    const NicId from = fabric_.network.nic_of(route.relay);
    const NicId to = fabric_.network.nic_of(route.destination);
    const std::vector<PortPair> port_pairs = port_pairs_between(fabric_, routes_, from, to);
    if (port_pairs.empty()) throw NoRoute{explain_no_route(connection, from)};
    const auto sets = static_cast<std::uint32_t>(options_.queue_pairs);
    route.queue_pair_count =
        sets * (options_.bonding ? 1 : static_cast<std::uint32_t>(port_pairs.size()));
    route.turns = options_.split || connection.carries_one_message ? 1 : sets;
    for (std::uint32_t pair = 0; pair < route.queue_pair_count; ++pair) {
      const std::uint16_t entropy = draw_entropy(from, to);
      const PortPair ports = options_.bonding ? bonded_ports(from, to, entropy, port_pairs)
                                              : port_pairs[pair % port_pairs.size()];
      plan_.queue_pairs.push_back(
          {.connection = static_cast<sim::ConnectionId>(plan_.connections.size()),
           .sender = ports.sender,
           .receiver = ports.receiver,
           .entropy = entropy,
           .switch_hops = ports.switch_hops,
           .priority = connection.priority});
    }
  }

  // The sending NIC chooses its own link. The switches then take a shortest path to either link of
  // the receiving NIC, and hash between the two if they are equally far.
  PortPair bonded_ports(NicId from, NicId to, std::uint16_t entropy, std::vector<PortPair> usable) {
    const auto keep_shortest = [](std::vector<PortPair>& pairs) {
      const int least = std::ranges::min(pairs, {}, &PortPair::switch_hops).switch_hops;
      std::erase_if(pairs, [&](const PortPair& pair) { return pair.switch_hops > least; });
    };
    // An aggregation node is reached by the link to its own leaf.
    if (fabric_.devices[nics_[to].server].is_aggregation_node) keep_shortest(usable);
    RandomStream hash{options_.seed, Purpose::bonding, {from, to, entropy}};
    const std::uint64_t turn =
        options_.bonding == Bonding::hash ? hash.next() : pairs_from_[from]++;
    const sim::Endpoint sender = usable[turn % usable.size()].sender;

    std::vector<PortPair> onward;
    for (std::size_t port = 0; port < nics_[to].port_count; ++port) {
      if (const auto ports = join_ports(fabric_, routes_, sender, fabric_.port_of(to, port))) {
        onward.push_back(*ports);
      }
    }
    keep_shortest(onward);
    return onward[hash.below(onward.size())];
  }

  // Draws a queue pair's input to the ECMP hash. The draw is keyed by the two NICs, so that traffic
  // between other NICs does not change this path.
  std::uint16_t draw_entropy(NicId from, NicId to) {
    const std::uint32_t earlier = pairs_between_[(std::uint64_t{from} << 32) | to]++;
    return static_cast<std::uint16_t>(
        RandomStream{options_.seed, Purpose::entropy, {from, to, earlier}}.next());
  }

  [[nodiscard]] std::string explain_no_route(const sim::Connection& connection, NicId relay) const {
    const NicId to = fabric_.network.nic_of(connection.destination);
    return fmt::format("no route from {} to {}: {}",
                       fabric_.describe(fabric_.network.nic_of(connection.source)),
                       fabric_.describe(to), reason(relay, to));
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
  std::unordered_map<NicId, std::uint32_t> pairs_from_;
};

}  // namespace

std::optional<PortPair> join_ports(const Fabric& fabric, const RouteMap& routes,
                                   sim::Endpoint sender, sim::Endpoint receiver,
                                   const std::set<sim::Endpoint>& down) {
  const NodeId near_leaf = fabric.network.link_at(sender).peer;
  const NodeId far_leaf = fabric.network.link_at(receiver).peer;
  const std::optional<int> hops = routes.switch_hops(near_leaf, far_leaf);
  if (!hops || !routes.switch_hops(far_leaf, near_leaf) || down.contains(sender) ||
      down.contains(receiver)) {
    return std::nullopt;
  }
  return PortPair{sender, receiver, static_cast<std::uint8_t>(*hops)};
}

std::vector<PortPair> port_pairs_between(const Fabric& fabric, const RouteMap& routes, NicId from,
                                         NicId to, const std::set<sim::Endpoint>& down) {
  const std::size_t far_ports = fabric.links_of(to).size();
  std::vector<PortPair> port_pairs;
  for (std::size_t port = 0; port < fabric.links_of(from).size(); ++port) {
    for (std::size_t shift = 0; shift < far_ports; ++shift) {
      const std::optional<PortPair> ports =
          join_ports(fabric, routes, fabric.port_of(from, port),
                     fabric.port_of(to, (port + shift) % far_ports), down);
      if (!ports) continue;
      port_pairs.push_back(*ports);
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
