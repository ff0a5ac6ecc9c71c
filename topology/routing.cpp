#include "topology/routing.h"

#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/topological_sort.hpp>
#include <map>

namespace fabricsim::topology {
namespace {

using sim::PortGroup;
using sim::SwitchId;

// Switches, with an edge from each to those cabled above it.
using UpGraph = boost::adjacency_list<boost::setS, boost::vecS, boost::directedS>;

constexpr std::uint8_t kUnreachable = 255;
constexpr std::uint32_t kNoFamily = std::numeric_limits<std::uint32_t>::max();

// Leaves with the same switches above them and none below. From afar they are one destination,
// so routes are searched once per family and not once per leaf.
struct Family {
  std::vector<SwitchId> leaves;
  std::vector<PortGroup> next_hops;  // By switch. Unused at the leaves' parents.
};

class RouteBuilder {
 public:
  explicit RouteBuilder(const Fabric& fabric)
      : fabric_{fabric},
        first_switch_{fabric.network.server_count},
        switches_{fabric.node_count() - first_switch_},
        graph_(switches_) {
    for (std::size_t id = 0; id < switches_; ++id) {
      for (const sim::Link& link : ports(id)) {
        if (leads_up(id, link)) add_edge(id, link.peer - first_switch_, graph_);
      }
    }
    boost::topological_sort(graph_, std::back_inserter(top_down_));
    find_families();
  }

  void build(sim::Routes& routes, std::vector<std::uint32_t>& family_of,
             std::vector<std::vector<std::uint8_t>>& links) {
    for (Family& family : families_) links.push_back(search(family));
    for (std::size_t id = 0; id < switches_; ++id) routes_.tables.push_back(table_for(id));
    routes = std::move(routes_);
    family_of = std::move(family_of_);
  }

 private:
  [[nodiscard]] const std::vector<sim::Link>& ports(std::size_t id) const {
    return fabric_.node(static_cast<NodeId>(first_switch_ + id)).ports;
  }
  [[nodiscard]] bool leads_up(std::size_t id, const sim::Link& link) const {
    return is_above(fabric_, link.peer, static_cast<NodeId>(first_switch_ + id));
  }
  [[nodiscard]] bool leads_to_switch(const sim::Link& link) const {
    return link.peer >= first_switch_;
  }

  void find_families() {
    family_of_.assign(switches_, kNoFamily);
    std::map<std::vector<std::size_t>, std::uint32_t> by_parents;
    for (std::size_t id = 0; id < switches_; ++id) {
      if (std::ranges::all_of(ports(id), [&](auto& link) { return leads_to_switch(link); }))
        continue;
      const auto [first, last] = adjacent_vertices(id, graph_);
      std::vector<std::size_t> parents{first, last};
      const bool has_switch_below = std::ranges::any_of(
          ports(id), [&](auto& link) { return leads_to_switch(link) && !leads_up(id, link); });
      if (has_switch_below) parents = {id, id};  // No set of parents looks like this.
      const auto [entry, is_new] = by_parents.try_emplace(parents, families_.size());
      if (is_new) families_.emplace_back();
      family_of_[id] = entry->second;
      families_[entry->second].leaves.push_back(static_cast<SwitchId>(id));
    }
  }

  // Fills in the next hops toward the family, and returns each switch's distance in links.
  std::vector<std::uint8_t> search(Family& family) {
    const SwitchId target = family.leaves.front();
    std::vector<int> descent(switches_, kUnreachable);
    descent[target] = 0;
    boost::breadth_first_search(graph_, target,
                                boost::visitor(boost::make_bfs_visitor(boost::record_distances(
                                    descent.data(), boost::on_tree_edge{}))));

    std::vector<std::uint8_t> distance(switches_, kUnreachable);
    family.next_hops.resize(switches_);
    for (const std::size_t id : top_down_) {
      // The target stands in for its siblings, so it too needs the way to them.
      const bool descends = descent[id] < kUnreachable && id != target;
      int best = kUnreachable;
      std::vector<PortId> best_ports;
      for (std::size_t port = 0; port < ports(id).size(); ++port) {
        const sim::Link& link = ports(id)[port];
        if (!leads_to_switch(link) || leads_up(id, link) == descends) continue;
        const std::size_t peer = link.peer - first_switch_;
        const int through = 1 + (descends || peer == target ? descent[peer] : distance[peer]);
        if (through < best) best_ports.clear();
        best = std::min(best, through);
        if (through == best && best < kUnreachable) best_ports.push_back(static_cast<PortId>(port));
      }
      distance[id] = static_cast<std::uint8_t>(best);
      family.next_hops[id] = intern(best_ports);
    }
    return distance;
  }

  PortGroup intern(const std::vector<PortId>& group) {
    if (group.empty()) return {};
    const auto [entry, is_new] = groups_.try_emplace(
        group, PortGroup{.first = static_cast<std::uint32_t>(routes_.ports.size()),
                         .count = static_cast<std::uint32_t>(group.size())});
    if (is_new) std::ranges::copy(group, std::back_inserter(routes_.ports));
    return entry->second;
  }

  // An empty group stands for a leaf that no packet will ask this switch for.
  std::vector<PortGroup> next_hops_by_leaf(std::size_t id) {
    std::vector<PortGroup> by_leaf(switches_);
    for (const Family& family : families_) {
      for (const SwitchId leaf : family.leaves) by_leaf[leaf] = family.next_hops[id];
    }
    std::map<std::size_t, std::vector<PortId>> children;
    for (std::size_t port = 0; port < ports(id).size(); ++port) {
      const sim::Link& link = ports(id)[port];
      if (leads_to_switch(link) && !leads_up(id, link) &&
          family_of_[link.peer - first_switch_] != kNoFamily) {
        children[link.peer - first_switch_].push_back(static_cast<PortId>(port));
      }
    }
    for (const auto& [leaf, group] : children) by_leaf[leaf] = intern(group);
    by_leaf[id] = {};
    return by_leaf;
  }

  sim::ForwardingTable table_for(std::size_t id) {
    const std::vector<PortGroup> by_leaf = next_hops_by_leaf(id);
    std::vector<PortId> uplinks;
    for (std::size_t port = 0; port < ports(id).size(); ++port) {
      if (leads_up(id, ports(id)[port])) uplinks.push_back(static_cast<PortId>(port));
    }
    sim::ForwardingTable table{.otherwise = intern(uplinks)};
    const auto needs_entry = [&](PortGroup group) {
      return group.count > 0 && group != table.otherwise;
    };
    const auto first = std::ranges::find_if(by_leaf, needs_entry);
    if (first == by_leaf.end()) return table;
    const auto last = std::find_if(by_leaf.rbegin(), by_leaf.rend(), needs_entry).base();
    const auto [list, is_new] = lists_.try_emplace({first, last}, routes_.entries.size());
    if (is_new) routes_.entries.insert(routes_.entries.end(), first, last);
    table.first_leaf = static_cast<std::uint32_t>(first - by_leaf.begin());
    table.leaf_count = static_cast<std::uint32_t>(last - first);
    table.first_entry = list->second;
    return table;
  }

  const Fabric& fabric_;
  NodeId first_switch_;
  std::size_t switches_;
  UpGraph graph_;
  std::vector<std::size_t> top_down_;
  std::vector<Family> families_;
  std::vector<std::uint32_t> family_of_;
  sim::Routes routes_;
  std::map<std::vector<PortId>, PortGroup> groups_;
  std::map<std::vector<PortGroup>, std::uint32_t> lists_;
};

}  // namespace

RouteMap::RouteMap(const Fabric& fabric) : first_switch_{fabric.network.server_count} {
  RouteBuilder{fabric}.build(routes_, family_of_, links_);
}

std::optional<int> RouteMap::switch_hops(NodeId from, NodeId to) const {
  if (from == to) return 1;
  const std::size_t hops = links_[family_of(to)][from - first_switch_] + 1U;
  return hops <= sim::kMaxSwitchHops ? std::optional{static_cast<int>(hops)} : std::nullopt;
}

}  // namespace fabricsim::topology
