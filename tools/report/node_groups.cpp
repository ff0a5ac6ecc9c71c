#include "tools/report/node_groups.h"

#include <algorithm>
#include <map>
#include <set>

namespace fabricsim::tools {
namespace {

// Maps each node to the nodes that it is cabled to.
using Neighbours = std::map<std::size_t, std::set<std::size_t>>;

// Splits `nodes` into families that have the same neighbours, in the order of their first nodes.
std::vector<NodeGroup> wired_alike(const NodeGroup& nodes, Neighbours& neighbours) {
  std::vector<NodeGroup> families;
  std::map<std::set<std::size_t>, std::size_t> family_with;
  for (const std::size_t node : nodes) {
    const auto [entry, is_new] = family_with.try_emplace(neighbours[node], families.size());
    if (is_new) families.emplace_back();
    families[entry->second].push_back(node);
  }
  return families;
}

// Returns the smallest part size that gives at most `parts` parts, or a size below twice that which
// divides `items` evenly.
std::size_t part_size(std::size_t items, std::size_t parts) {
  const std::size_t least = (items + parts - 1) / parts;
  for (std::size_t size = least; size < 2 * least; ++size) {
    if (items % size == 0) return size;
  }
  return least;
}

// Merges the families if a tier has no room for them all, and otherwise splits them to use the
// room.
std::vector<NodeGroup> fit_to_tier(const std::vector<NodeGroup>& families) {
  std::vector<NodeGroup> groups;
  if (families.size() > kMaxGroupsPerTier) {
    const std::size_t size = part_size(families.size(), kMaxGroupsPerTier);
    for (std::size_t family = 0; family < families.size(); ++family) {
      if (family % size == 0) groups.emplace_back();
      std::ranges::copy(families[family], std::back_inserter(groups.back()));
    }
    return groups;
  }
  for (const NodeGroup& family : families) {
    const std::size_t size = part_size(family.size(), kMaxGroupsPerTier / families.size());
    for (std::size_t member = 0; member < family.size(); ++member) {
      if (member % size == 0) groups.emplace_back();
      groups.back().push_back(family[member]);
    }
  }
  return groups;
}

std::vector<NodeGroup> group_tier(const NodeGroup& nodes, Neighbours& neighbours) {
  return fit_to_tier(nodes.size() <= kMaxGroupsPerTier ? std::vector<NodeGroup>{nodes}
                                                       : wired_alike(nodes, neighbours));
}

}  // namespace

std::vector<NodeGroup> group_nodes(const StoredPorts& stored, std::span<const std::size_t> nodes) {
  std::map<int, NodeGroup> tiers;
  for (const std::size_t node : nodes) tiers[stored.nodes[node].tier].push_back(node);

  // Leaves are alike if they share their spines, and higher switches if they share what is below.
  Neighbours neighbours;
  for (const sim::PortRecord& port : stored.ports) {
    const int tier = stored.nodes[port.node].tier;
    const int peer_tier = stored.nodes[port.peer].tier;
    if (tier == 1 ? peer_tier > tier : peer_tier < tier) neighbours[port.node].insert(port.peer);
  }
  std::vector<NodeGroup> switches;
  for (const auto& [tier, members] : tiers) {
    if (tier > 0) std::ranges::move(group_tier(members, neighbours), std::back_inserter(switches));
  }

  // Servers are alike if their leaves are in the same groups.
  std::vector<std::size_t> group_of(stored.nodes.size());
  for (std::size_t group = 0; group < switches.size(); ++group) {
    for (const std::size_t node : switches[group]) group_of[node] = group;
  }
  for (const sim::PortRecord& port : stored.ports) {
    if (stored.nodes[port.node].tier == 0) neighbours[port.node].insert(group_of[port.peer]);
  }
  std::vector<NodeGroup> groups = group_tier(tiers[0], neighbours);
  std::ranges::move(switches, std::back_inserter(groups));
  return groups;
}

}  // namespace fabricsim::tools
