#include "topology/routing/routing.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/topological_sort.hpp>
#include <iterator>
#include <limits>
#include <map>

namespace fabricsim::topology {
namespace {

using sim::PortGroup;
using sim::SwitchId;

using SwitchGraph = boost::adjacency_list<boost::setS, boost::vecS, boost::directedS>;

constexpr std::uint8_t kUnreachable = 255;
constexpr std::uint32_t kNoLeafGroup = std::numeric_limits<std::uint32_t>::max();

// Leaves with the same switches above them and none below. Any switch but their parents routes to
// them alike, so routes are searched once per group and not once per leaf.
struct LeafGroup {
  std::vector<SwitchId> leaves;
  std::vector<PortGroup> next_hops;  // By switch. Unused at the leaves' parents.
};

// A working link from one switch to another.
struct SwitchLink {
  PortId port;
  SwitchId peer;
  bool leads_up;
};

class RouteBuilder {
 public:
  RouteBuilder(const Fabric& fabric, const RouteOptions& options)
      : detours_{options.detours},
        switches_{fabric.node_count() - fabric.network.server_count},
        switch_links_(switches_),
        has_nics_(switches_),
        upward_(switches_),
        all_links_(detours_ ? switches_ : 0) {
    for (NodeId node = fabric.network.server_count; node < fabric.node_count(); ++node) {
      add_switch(fabric, node, options.down);
    }
    boost::topological_sort(upward_, std::back_inserter(top_down_));
    find_leaf_groups();
  }

  void build(sim::Routes& routes, std::vector<std::uint32_t>& leaf_group_of,
             std::vector<std::vector<std::uint8_t>>& distances) {
    for (LeafGroup& leaf_group : leaf_groups_) distances.push_back(search(leaf_group));
    for (std::size_t id = 0; id < switches_; ++id) routes_.tables.push_back(table_for(id));
    routes = std::move(routes_);
    leaf_group_of = std::move(leaf_group_of_);
  }

 private:
  void add_switch(const Fabric& fabric, NodeId node, const std::set<sim::Endpoint>& down) {
    const SwitchId id = fabric.network.switch_id(node);
    for (std::size_t index = 0; index < fabric.node(node).ports.size(); ++index) {
      const auto port = static_cast<PortId>(index);
      const NodeId peer = fabric.node(node).ports[port].peer;
      if (fabric.network.is_server(peer)) {
        has_nics_[id] = true;
      } else if (!down.contains({node, port})) {
        switch_links_[id].push_back(
            {port, fabric.network.switch_id(peer), is_above(fabric, peer, node)});
      }
    }
    for (const SwitchLink& link : switch_links_[id]) {
      if (link.leads_up) add_edge(id, link.peer, upward_);
      if (detours_) add_edge(id, link.peer, all_links_);
    }
  }

  void find_leaf_groups() {
    leaf_group_of_.assign(switches_, kNoLeafGroup);
    std::map<std::vector<std::size_t>, std::uint32_t> by_parents;
    for (std::size_t id = 0; id < switches_; ++id) {
      if (!has_nics_[id]) continue;
      const auto [first, last] = adjacent_vertices(id, upward_);
      std::vector<std::size_t> parents{first, last};
      const bool has_switch_below = !std::ranges::all_of(switch_links_[id], &SwitchLink::leads_up);
      if (has_switch_below) parents = {id, id};  // A repeated id makes a group of its own.
      const auto [entry, is_new] = by_parents.try_emplace(parents, leaf_groups_.size());
      if (is_new) leaf_groups_.emplace_back();
      leaf_group_of_[id] = entry->second;
      leaf_groups_[entry->second].leaves.push_back(static_cast<SwitchId>(id));
    }
  }

  // Fills in the next hops toward the leaf group, and returns each switch's distance in links.
  std::vector<std::uint8_t> search(LeafGroup& leaf_group) {
    const SwitchId target = leaf_group.leaves.front();
    // `direct` is each switch's distance to the target, going only down or, with detours, any way.
    std::vector<int> direct(switches_, kUnreachable);
    direct[target] = 0;
    boost::breadth_first_search(detours_ ? all_links_ : upward_, target,
                                boost::visitor(boost::make_bfs_visitor(boost::record_distances(
                                    direct.data(), boost::on_tree_edge{}))));

    std::vector<std::uint8_t> distance(switches_, kUnreachable);
    leaf_group.next_hops.resize(switches_);
    for (const std::size_t id : top_down_) {
      // The target represents its whole group, so it too needs a route: the one to its siblings.
      const bool descends = direct[id] < kUnreachable && id != target;
      const auto links_beyond = [&](const SwitchLink& link) -> int {
        if (detours_) return direct[link.peer];
        if (link.leads_up == descends) return kUnreachable;
        return descends || link.peer == target ? direct[link.peer] : distance[link.peer];
      };
      int best = kUnreachable;
      std::vector<PortId> best_ports;
      for (const SwitchLink& link : switch_links_[id]) {
        const int through = 1 + links_beyond(link);
        if (through < best) best_ports.clear();
        best = std::min(best, through);
        if (through == best && best < kUnreachable) best_ports.push_back(link.port);
      }
      distance[id] = static_cast<std::uint8_t>(best);
      leaf_group.next_hops[id] = intern(best_ports);
    }
    return distance;
  }

  // Stores a set of next-hop ports, once however many tables use it, and returns a reference to it.
  PortGroup intern(const std::vector<PortId>& group) {
    if (group.empty()) return {};
    const auto [entry, is_new] = port_groups_.try_emplace(
        group, PortGroup{.first = static_cast<std::uint32_t>(routes_.ports.size()),
                         .count = static_cast<std::uint32_t>(group.size())});
    if (is_new) std::ranges::copy(group, std::back_inserter(routes_.ports));
    return entry->second;
  }

  // Returns a switch's next hops toward each leaf. An empty PortGroup means that the leaf is
  // unreachable, and a packet for it is dropped at this switch or a higher one.
  std::vector<PortGroup> next_hops_by_leaf(std::size_t id) {
    std::vector<PortGroup> by_leaf(switches_);
    for (const LeafGroup& leaf_group : leaf_groups_) {
      for (const SwitchId leaf : leaf_group.leaves) by_leaf[leaf] = leaf_group.next_hops[id];
    }
    std::map<std::size_t, std::vector<PortId>> children;
    for (const SwitchLink& link : switch_links_[id]) {
      if (!link.leads_up && has_nics_[link.peer]) children[link.peer].push_back(link.port);
    }
    for (const auto& [leaf, group] : children) by_leaf[leaf] = intern(group);
    by_leaf[id] = {};
    return by_leaf;
  }

  sim::ForwardingTable table_for(std::size_t id) {
    const std::vector<PortGroup> by_leaf = next_hops_by_leaf(id);
    std::vector<PortId> uplinks;
    for (const SwitchLink& link : switch_links_[id]) {
      if (link.leads_up) uplinks.push_back(link.port);
    }
    sim::ForwardingTable table{.otherwise = intern(uplinks)};
    const auto needs_entry = [&](PortGroup group) {
      return group.count > 0 && group != table.otherwise;
    };
    const auto first = std::ranges::find_if(by_leaf, needs_entry);
    if (first == by_leaf.end()) return table;
    const auto last = std::ranges::find_if(by_leaf.rbegin(), by_leaf.rend(), needs_entry).base();
    const auto [list, is_new] = lists_.try_emplace({first, last}, routes_.entries.size());
    if (is_new) routes_.entries.insert(routes_.entries.end(), first, last);
    table.first_leaf = static_cast<std::uint32_t>(first - by_leaf.begin());
    table.leaf_count = static_cast<std::uint32_t>(last - first);
    table.first_entry = list->second;
    return table;
  }

  bool detours_;
  std::size_t switches_;
  std::vector<std::vector<SwitchLink>> switch_links_;  // By switch, in the order of its ports.
  std::vector<bool> has_nics_;
  SwitchGraph upward_;
  SwitchGraph all_links_;
  std::vector<std::size_t> top_down_;
  std::vector<LeafGroup> leaf_groups_;
  std::vector<std::uint32_t> leaf_group_of_;
  sim::Routes routes_;
  std::map<std::vector<PortId>, PortGroup> port_groups_;
  std::map<std::vector<PortGroup>, std::uint32_t> lists_;
};

}  // namespace

RouteMap::RouteMap(const Fabric& fabric, const RouteOptions& options)
    : first_switch_{fabric.network.server_count} {
  RouteBuilder{fabric, options}.build(routes_, leaf_group_of_, distances_);
}

std::optional<int> RouteMap::switch_hops(NodeId from, NodeId to) const {
  if (from == to) return 1;
  const std::size_t hops = distances_[leaf_group_of(to)][from - first_switch_] + 1U;
  return hops <= sim::kMaxSwitchHops ? std::optional{static_cast<int>(hops)} : std::nullopt;
}

}  // namespace fabricsim::topology
