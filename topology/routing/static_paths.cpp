#include "topology/routing/static_paths.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>

#include "topology/routing/edge_colouring.h"

namespace fabricsim::topology {
namespace {

// A path is chosen from both ends at once, a tier at a time. Where the i-th uplink at one end
// meets the i-th at the other, choosing i for every pair is an edge colouring.
class PathPinner {
 public:
  PathPinner(const Fabric& fabric, const RouteMap& routes,
             std::span<const sim::QueuePairPlan> pairs)
      : fabric_{fabric}, routes_{routes}, paths_(2 * pairs.size()) {
    for (const sim::QueuePairPlan& pair : pairs) {
      const std::array leaves{leaf_of(pair.sender), leaf_of(pair.receiver)};
      partials_.push_back({.leaves = leaves, .reached = leaves, .hops = pair.switch_hops});
    }
    for (const sim::Node& node : fabric.network.nodes) load_.emplace_back(node.ports.size());
  }

  std::vector<sim::PinnedPath> pin() {
    for (int tier = 0; tier < static_cast<int>(sim::kMaxSwitchHops / 2); ++tier) {
      climb_one_tier(tier);
    }
    return complete_paths(
        [&](std::size_t id) { return partials_[id].reached[0] == partials_[id].reached[1]; });
  }

  std::vector<sim::PinnedPath> repin(std::vector<sim::PinnedPath> paths) {
    paths_ = std::move(paths);
    return complete_paths([&](std::size_t id) { return is_allowed(id); });
  }

 private:
  // A queue pair's path while it grows upward from both leaves. `regular` turns false if the two
  // ends cannot climb in step.
  struct PartialPath {
    std::array<NodeId, 2> leaves;  // The sender's, then the receiver's.
    std::array<NodeId, 2> reached;
    int hops;
    bool regular = true;
  };

  [[nodiscard]] NodeId leaf_of(sim::Endpoint end) const {
    return fabric_.network.link_at(end).peer;
  }
  [[nodiscard]] const sim::Link& link(NodeId node, PortId port) const {
    return fabric_.node(node).ports[port];
  }
  [[nodiscard]] std::span<const PortId> choices(NodeId at, NodeId leaf) const {
    const sim::Routes& routes = routes_.routes();
    return routes.toward(routes.tables[fabric_.network.switch_id(at)],
                         fabric_.network.switch_id(leaf));
  }
  [[nodiscard]] std::span<const PortId> choices(const PartialPath& partial, int side) const {
    return choices(partial.reached[side], partial.leaves[1 - side]);
  }

  [[nodiscard]] bool is_allowed(std::size_t id) const {
    const PartialPath& partial = partials_[id];
    NodeId at = partial.leaves[0];
    for (int hop = 0; hop + 1 < partial.hops; ++hop) {
      const PortId port = paths_[2 * id][hop];
      if (!std::ranges::binary_search(choices(at, partial.leaves[1]), port)) return false;
      at = link(at, port).peer;
    }
    return true;
  }

  // Keeps the path of each queue pair for which `has_path` is true. The others then take the least
  // used links.
  std::vector<sim::PinnedPath> complete_paths(const auto& has_path) {
    std::vector<std::size_t> without;
    for (std::size_t id = 0; id < partials_.size(); ++id) {
      if (has_path(id)) {
        walk(id, [&](NodeId, int hop) { return paths_[2 * id][hop]; });
      } else {
        without.push_back(id);
      }
    }
    for (const std::size_t id : without) {
      walk(id, [&](NodeId at, int) { return least_used(at, partials_[id].leaves[1]); });
    }
    return std::move(paths_);
  }

  void climb_one_tier(int tier) {
    std::map<std::size_t, std::vector<std::size_t>> by_choice_count;
    for (std::size_t id = 0; id < partials_.size(); ++id) {
      PartialPath& partial = partials_[id];
      if (!partial.regular || tier >= partial.hops / 2) continue;
      partial.regular =
          partial.hops % 2 == 1 && choices(partial, 0).size() == choices(partial, 1).size();
      if (partial.regular) by_choice_count[choices(partial, 0).size()].push_back(id);
    }
    for (const auto& [count, ids] : by_choice_count) {
      // Pairs that leave a pod take its spines in turn, so that the next tier is loaded evenly too.
      std::map<std::pair<std::uint32_t, int>, std::uint32_t> turns;
      std::vector<BipartiteEdge> edges;
      for (const std::size_t id : ids) {
        const PartialPath& partial = partials_[id];
        edges.push_back({.left = partial.reached[0],
                         .right = partial.reached[1],
                         .preferred_colour =
                             turns[{routes_.leaf_group_of(partial.leaves[0]), partial.hops}]++});
      }
      const auto colours = colour_evenly(edges, static_cast<std::uint32_t>(count));
      for (std::size_t i = 0; i < ids.size(); ++i) take_uplinks(ids[i], tier, colours[i]);
    }
  }

  void take_uplinks(std::size_t id, int tier, std::uint32_t choice) {
    PartialPath& partial = partials_[id];
    const PortId up = choices(partial, 0)[choice];
    const sim::Link& from_receiver = link(partial.reached[1], choices(partial, 1)[choice]);
    const std::array next{link(partial.reached[0], up).peer, from_receiver.peer};
    partial.regular = is_above(fabric_, next[0], partial.reached[0]) &&
                      is_above(fabric_, next[1], partial.reached[1]);
    if (!partial.regular) return;
    paths_[2 * id][tier] = up;
    paths_[2 * id][partial.hops - 2 - tier] = from_receiver.peer_port;
    partial.reached = next;
  }

  [[nodiscard]] PortId least_used(NodeId at, NodeId leaf) const {
    return std::ranges::min(choices(at, leaf), {}, [&](PortId port) {
      return static_cast<double>(load_[at][port] + 1) / link(at, port).rate.real();
    });
  }

  // Follows a queue pair from leaf to leaf, counting it on each link and noting the way back.
  void walk(std::size_t id, const auto& choose_port) {
    const PartialPath& partial = partials_[id];
    NodeId at = partial.leaves[0];
    for (int hop = 0; hop + 1 < partial.hops; ++hop) {
      const PortId port = choose_port(at, hop);
      ++load_[at][port];
      paths_[2 * id][hop] = port;
      paths_[(2 * id) + 1][partial.hops - 2 - hop] = link(at, port).peer_port;
      at = link(at, port).peer;
    }
  }

  const Fabric& fabric_;
  const RouteMap& routes_;
  std::vector<PartialPath> partials_;
  std::vector<sim::PinnedPath> paths_;
  std::vector<std::vector<std::uint32_t>> load_;  // By node, then port.
};

}  // namespace

std::vector<sim::PinnedPath> pin_paths(const Fabric& fabric, const RouteMap& routes,
                                       std::span<const sim::QueuePairPlan> queue_pairs) {
  return PathPinner{fabric, routes, queue_pairs}.pin();
}

std::vector<sim::PinnedPath> repin_paths(const Fabric& fabric, const RouteMap& routes,
                                         std::span<const sim::QueuePairPlan> queue_pairs,
                                         std::vector<sim::PinnedPath> paths) {
  return PathPinner{fabric, routes, queue_pairs}.repin(std::move(paths));
}

}  // namespace fabricsim::topology
