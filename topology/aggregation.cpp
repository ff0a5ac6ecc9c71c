#include "topology/aggregation.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

namespace fabricsim::topology {
namespace {

constexpr Time kLatencyWithinSwitch = 100_ns;

bool has_downlinks(const Fabric& fabric, NodeId id) {
  return std::ranges::any_of(fabric.node(id).ports, [&](const sim::Link& link) {
    return fabric.tier(link.peer) < fabric.tier(id);
  });
}

// An aggregation node keeps up with all ports of its switch at once.
Rate rate_of_all_ports(const Fabric& fabric, NodeId id) {
  Rate rate;
  for (const sim::Link& link : fabric.node(id).ports) rate += link.rate;
  return rate;
}

// Returns a switch and all that can be reached from it by going up, or by going down.
std::set<NodeId> switches_from(const Fabric& fabric, NodeId start, bool upward) {
  std::set<NodeId> reached{start};
  for (std::vector<NodeId> open{start}; !open.empty();) {
    const NodeId id = open.back();
    open.pop_back();
    for (const sim::Link& link : fabric.node(id).ports) {
      const int tier = fabric.tier(link.peer);
      const bool leads_on = upward ? tier > fabric.tier(id) : tier < fabric.tier(id);
      if (leads_on && tier > kServerTier && reached.insert(link.peer).second) {
        open.push_back(link.peer);
      }
    }
  }
  return reached;
}

std::vector<NodeId> lowest_above_all(const Fabric& fabric, const std::set<NodeId>& leaves) {
  std::map<NodeId, std::size_t> leaves_below;
  for (const NodeId leaf : leaves) {
    for (const NodeId id : switches_from(fabric, leaf, true)) ++leaves_below[id];
  }
  std::map<int, std::vector<NodeId>> by_tier;
  for (const auto& [id, count] : leaves_below) {
    if (count == leaves.size()) by_tier[fabric.tier(id)].push_back(id);
  }
  return by_tier.empty() ? std::vector<NodeId>{} : by_tier.begin()->second;
}

sim::AggregationTree tree_below(const Fabric& fabric, NodeId root, std::span<const NodeId> leaves) {
  const std::set<NodeId> below_root = switches_from(fabric, root, false);
  sim::AggregationTree tree;
  std::map<NodeId, std::uint32_t> places;
  // Adds a switch and those on its way up that the tree lacks, and returns its place.
  const auto add = [&](const auto& self, NodeId id) -> std::uint32_t {
    if (places.contains(id)) return places.at(id);
    const std::vector<sim::Link>& links = fabric.node(id).ports;
    const auto uplink = std::ranges::find_if(links, [&](const sim::Link& link) {
      return fabric.tier(link.peer) > fabric.tier(id) && below_root.contains(link.peer);
    });
    tree.parents.push_back(id == root ? 0 : self(self, uplink->peer));
    const sim::Network& network = fabric.network;
    const NodeId server = links.back().peer;
    tree.nodes.push_back(
        {.nic = static_cast<NicId>(network.nics.size() - (network.server_count - server)),
         .server = server});
    return places[id] = static_cast<std::uint32_t>(tree.nodes.size() - 1);
  };
  for (const NodeId leaf : leaves) tree.leaves.push_back(add(add, leaf));
  return tree;
}

}  // namespace

Fabric with_aggregation_nodes(const Fabric& fabric) {
  const NodeId servers = fabric.network.server_count;
  std::vector<NodeId> switches;
  for (NodeId id = servers; id < fabric.node_count(); ++id) {
    if (has_downlinks(fabric, id)) switches.push_back(id);
  }
  const auto added = static_cast<NodeId>(switches.size());

  // Servers come before switches, so the switches move up to make room.
  Fabric result = fabric;
  sim::Network& network = result.network;
  for (sim::Node& node : network.nodes) {
    for (sim::Link& link : node.ports) link.peer += link.peer < servers ? 0 : added;
  }
  network.nodes.insert(network.nodes.begin() + servers, added, sim::Node{});
  result.devices.insert(result.devices.begin() + servers, added, Device{});
  network.server_count += added;
  network.aggregation_nodes = added;

  NodeId node = servers;
  for (const NodeId id : switches) {
    network.nodes[node].name = fabric.node(id).name + "-sharp";
    result.devices[node].is_aggregation_node = true;
    const std::pair link{id + added, LinkSpec{rate_of_all_ports(fabric, id), kLatencyWithinSwitch}};
    result.add_nic(node++, Fabric::kNoRail, {&link, 1});
    std::vector<std::string>& labels = result.devices[id + added].port_labels;
    if (!labels.empty()) labels.emplace_back("sharp");
  }
  return result;
}

std::vector<sim::AggregationTree> find_aggregation_trees(const Fabric& fabric,
                                                         std::span<const NicId> nics) {
  const auto links_of = [&](NicId nic) { return fabric.links_of(nic).size(); };
  const std::size_t links = links_of(std::ranges::min(nics, {}, links_of));
  std::vector<sim::AggregationTree> trees;
  for (std::size_t link = 0; link < links; ++link) {
    std::vector<NodeId> leaves;
    for (const NicId nic : nics) leaves.push_back(fabric.links_of(nic)[link].peer);
    const std::vector<NodeId> roots = lowest_above_all(fabric, {leaves.begin(), leaves.end()});
    if (roots.empty()) return {};
    trees.push_back(
        tree_below(fabric, roots[((nics.front() * links) + link) % roots.size()], leaves));
  }
  return trees;
}

}  // namespace fabricsim::topology
