#include "sim/model/rank_split.h"

#include <algorithm>
#include <limits>
#include <span>

namespace fabricsim::sim {

namespace {

// An idle server still takes memory.
constexpr double kIdleWeight = 0.05;
// The leader's record of all ports takes a third as much memory as all units do. On a fabric so
// large that this matters, and with enough other ranks to do its share, it therefore has no units.
constexpr std::size_t kFewestRanksToSpareLeader = 4;
constexpr std::size_t kFewestPortsToSpareLeader = 250'000;

// Returns the first rank that has units.
std::size_t first_working_rank(const Network& network, std::size_t ranks) {
  std::size_t ports = 0;
  for (const Node& node : network.nodes) ports += node.ports.size();
  return ranks >= kFewestRanksToSpareLeader && ports >= kFewestPortsToSpareLeader ? 1 : 0;
}

struct Load {
  static constexpr std::size_t kUnreached = std::numeric_limits<std::size_t>::max();

  std::size_t tier = kUnreached;  // The fewest links to a server.
  double weight = 0;              // The busy NIC ports whose traffic it would carry if all went up.
};

std::vector<Load> loads_of(const Subnet& subnet) {
  const Network& network = subnet.network;
  std::vector<bool> is_used(network.server_count);
  for (const ConnectionPlan& route : subnet.plan.connections) {
    for (const GpuId end : {route.source, route.relay, route.destination}) {
      is_used[network.server_of(end)] = true;
    }
  }
  std::vector<Load> loads(network.nodes.size());
  std::vector<NodeId> reached;
  for (NodeId server = 0; server < network.server_count - network.aggregation_nodes; ++server) {
    const auto ports = static_cast<double>(network.nodes[server].ports.size());
    loads[server] = {.tier = 0, .weight = ports * (is_used[server] ? 1 : kIdleWeight)};
    reached.push_back(server);
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Load load = loads[reached[next]];
    const std::span links = network.nodes[reached[next]].ports;
    const auto leads_up = [&](const Link& link) { return loads[link.peer].tier > load.tier; };
    const auto uplinks = static_cast<double>(std::ranges::count_if(links, leads_up));
    for (const Link& link : links) {
      if (!leads_up(link)) continue;
      Load& above = loads[link.peer];
      if (above.tier == Load::kUnreached) reached.push_back(link.peer);
      above = {.tier = load.tier + 1, .weight = above.weight + (load.weight / uplinks)};
    }
  }
  return loads;
}

}  // namespace

std::vector<RankId> split_among_ranks(const Subnet& subnet, const WindowPlan& plan,
                                      std::size_t ranks) {
  const std::vector<Load> loads = loads_of(subnet);
  std::vector<double> totals(loads.size());  // These two are by tier.
  std::vector<double> passed(loads.size());
  for (const auto& [tier, weight] : loads) {
    if (weight > 0) totals[tier] += weight;
  }
  const std::size_t first = first_working_rank(subnet.network, ranks);
  std::vector<RankId> rank_of(loads.size());
  for (const UnitId unit : plan.line) {
    const auto& [tier, weight] = loads[unit];
    if (weight == 0) continue;
    const double middle = (passed[tier] + (weight / 2)) / totals[tier];
    rank_of[unit] = static_cast<RankId>(std::min(
        ranks - 1, first + static_cast<std::size_t>(middle * static_cast<double>(ranks - first))));
    passed[tier] += weight;
  }
  for (const std::vector<UnitId>& group : plan.groups) {
    for (const UnitId unit : group) rank_of[unit] = rank_of[group.front()];
  }
  return rank_of;
}

}  // namespace fabricsim::sim
