#include "topology/routing/destination_paths.h"

#include <algorithm>
#include <map>
#include <optional>

namespace fabricsim::topology {
namespace {

class FatTreeRouter {
 public:
  FatTreeRouter(const Fabric& fabric, const RouteMap& routes, const std::set<sim::Endpoint>& down)
      : fabric_{fabric},
        routes_{routes.routes()},
        parents_(fabric.node_count()),
        children_(fabric.node_count()),
        down_paths_through_(fabric.node_count()),
        marks_(fabric.node_count()) {
    for (NodeId node = fabric.network.server_count; node < fabric.node_count(); ++node) {
      add_uplinks(node, down);
    }
  }

  std::vector<sim::PinnedPath> route(std::span<const sim::QueuePairPlan> pairs) {
    // Maps a destination's port on its leaf to the indices of the paths that end there.
    std::map<sim::Endpoint, std::vector<std::size_t>> paths_to;
    for (std::size_t id = 0; id < pairs.size(); ++id) {
      if (pairs[id].switch_hops < 2) continue;
      paths_to[far_end(pairs[id].receiver)].push_back(2 * id);
      paths_to[far_end(pairs[id].sender)].push_back((2 * id) + 1);
    }
    std::vector<sim::PinnedPath> paths(2 * pairs.size());
    for (const auto& [leaf, ports] : nic_ports_by_leaf()) {
      for (const std::optional<PortId> port : ports) {
        choose_down_path(leaf);
        const auto wanted = port ? paths_to.find({leaf, *port}) : paths_to.end();
        if (wanted == paths_to.end()) continue;
        for (const std::size_t path : wanted->second) {
          const sim::QueuePairPlan& pair = pairs[path / 2];
          paths[path] =
              follow_tables(far_end(path % 2 == 0 ? pair.sender : pair.receiver).node, leaf);
        }
      }
    }
    return paths;
  }

 private:
  // The parallel cables from a switch to one switch above it.
  struct UplinkGroup {
    NodeId parent = 0;
    std::vector<PortId> ports{};
    std::size_t down_paths = 0;  // The down paths assigned so far, which take the cables in turn.

    // Returns the down paths on the least used cable, and then those on all cables.
    [[nodiscard]] std::pair<std::size_t, std::size_t> load() const {
      return {down_paths / ports.size(), down_paths};
    }
  };
  // A switch's routing state for the destination that is being routed.
  struct Mark {
    std::size_t destination = 0;  // The mark is valid only if this is the current destination.
    std::size_t cable_index = 0;  // Selects one of the parallel cables that lead up to this switch.
    std::optional<PortId> down;   // The egress port, if the switch is on the down path.
  };

  [[nodiscard]] sim::Endpoint far_end(sim::Endpoint end) const {
    const sim::Link& link = fabric_.network.link_at(end);
    return {link.peer, link.peer_port};
  }

  void add_uplinks(NodeId node, const std::set<sim::Endpoint>& down) {
    std::map<NodeId, std::vector<PortId>> by_parent;
    for (std::size_t index = 0; index < fabric_.node(node).ports.size(); ++index) {
      const sim::Endpoint end{node, static_cast<PortId>(index)};
      const NodeId peer = far_end(end).node;
      if (is_above(fabric_, peer, node) && !down.contains(end)) by_parent[peer].push_back(end.port);
    }
    for (auto& [parent, ports] : by_parent) {
      parents_[node].push_back({.parent = parent, .ports = std::move(ports)});
      // No packet passes through a leaf on its way up, so leaves need no marks.
      if (fabric_.tier(node) > kLeafTier) children_[parent].push_back(node);
    }
  }

  // OpenSM pads each leaf to the size of the fullest with dummy NICs, which are empty here. The
  // tables of the other leaves are then those of a full fabric.
  [[nodiscard]] std::map<NodeId, std::vector<std::optional<PortId>>> nic_ports_by_leaf() const {
    std::map<NodeId, std::vector<std::optional<PortId>>> by_leaf;
    std::size_t most = 0;
    for (NodeId server = 0; server < fabric_.network.server_count; ++server) {
      for (const sim::Link& link : fabric_.node(server).ports) {
        by_leaf[link.peer].emplace_back(link.peer_port);
        most = std::max(most, by_leaf[link.peer].size());
      }
    }
    for (auto& [leaf, ports] : by_leaf) {
      std::ranges::sort(ports);
      ports.resize(most);
    }
    return by_leaf;
  }

  // Moves on to the next destination, which is on `leaf`, and chooses its path down from the top.
  void choose_down_path(NodeId leaf) {
    ++destination_;
    for (NodeId at = leaf; !parents_[at].empty();) {
      UplinkGroup& uplinks = *std::ranges::min_element(parents_[at], {}, &UplinkGroup::load);
      const sim::Endpoint upper =
          far_end({at, uplinks.ports[uplinks.down_paths++ % uplinks.ports.size()]});
      at = upper.node;
      mark_from(at, down_paths_through_[at]++);
      marks_[at].down = upper.port;
    }
  }

  // Marks a switch, and the unmarked ones below it, as leading to the down path.
  void mark_from(NodeId node, std::size_t cable_index) {
    marks_[node] = {.destination = destination_, .cable_index = cable_index, .down = {}};
    for (const NodeId child : children_[node]) {
      if (!is_marked(child)) mark_from(child, marks_[child].cable_index + 1);
    }
  }

  [[nodiscard]] bool is_marked(NodeId node) const {
    return marks_[node].destination == destination_;
  }

  // Returns the entry for the current destination in the forwarding table of the switch `at`.
  [[nodiscard]] PortId table_entry(NodeId at, NodeId leaf) const {
    const std::span<const PortId> choices = routes_.toward(
        routes_.tables[fabric_.network.switch_id(at)], fabric_.network.switch_id(leaf));
    if (const std::optional<PortId> down = is_marked(at) ? marks_[at].down : std::nullopt;
        down && std::ranges::binary_search(choices, *down)) {
      return *down;
    }
    for (const UplinkGroup& uplinks : parents_[at]) {
      if (!is_marked(uplinks.parent)) continue;
      const PortId port = uplinks.ports[marks_[uplinks.parent].cable_index % uplinks.ports.size()];
      if (std::ranges::binary_search(choices, port)) return port;
    }
    // A missing link cuts this switch off from the down path. Such destinations take its ports in
    // turn.
    return choices[destination_ % choices.size()];
  }

  [[nodiscard]] sim::PinnedPath follow_tables(NodeId from, NodeId leaf) const {
    sim::PinnedPath path{};
    for (std::size_t hop = 0; from != leaf; ++hop) {
      path[hop] = table_entry(from, leaf);
      from = far_end({from, path[hop]}).node;
    }
    return path;
  }

  const Fabric& fabric_;
  const sim::Routes& routes_;
  // These four are by NodeId.
  std::vector<std::vector<UplinkGroup>> parents_;
  std::vector<std::vector<NodeId>> children_;
  std::vector<std::size_t> down_paths_through_;
  std::vector<Mark> marks_;
  std::size_t destination_ = 0;  // The current destination, counted from 1.
};

}  // namespace

std::vector<sim::PinnedPath> paths_by_destination(const Fabric& fabric, const RouteMap& routes,
                                                  std::span<const sim::QueuePairPlan> queue_pairs,
                                                  const std::set<sim::Endpoint>& down) {
  return FatTreeRouter{fabric, routes, down}.route(queue_pairs);
}

}  // namespace fabricsim::topology
