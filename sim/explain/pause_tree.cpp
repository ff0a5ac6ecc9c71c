#include "sim/explain/pause_tree.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "sim/base/even_sample.h"

namespace fabricsim::sim {
namespace {

constexpr std::size_t kMostPauseNodes = 1000;
constexpr std::size_t kMostVictims = 100;
// A flow is a victim if it was held for this share of the time for which it was under way.
constexpr double kLeastShareHeld = 0.02;
// A port passes a hold on, and is no root, if it is held itself for this share of it.
constexpr double kShareToPassOn = 1.0 / 3;

struct Holder {
  PortIndex port;
  Time since;
  bool passes_on;
};

// Returns the next switch's port at which the held port's packets piled up.
std::optional<Holder> holder_of(const Recording& recording, PortIndex held, Span span) {
  const PortIndex ingress = recording.layout.opposite(held);
  // The queue may have grown before the span, and stood still since.
  Backlog backlog = recording.history.use_of(ingress, span).backlog;
  if (backlog.depth == Bytes{}) backlog = recording.history.use_of(ingress, {{}, span.to}).backlog;
  if (backlog.depth == Bytes{}) return std::nullopt;
  const PortIndex port =
      recording.layout.index_of({recording.layout.end_of(ingress).node, backlog.egress});
  return Holder{.port = port,
                .since = backlog.since,
                .passes_on = recording.layout.joins_switches(port) &&
                             recording.history.use_of(port, span).held_ps >=
                                 kShareToPassOn * recording.history.use_of(held, span).held_ps};
}

struct Held {
  Holder holder;
  Time time;
  bool placed = false;
};

struct Tree {
  std::vector<Findings::Pause> nodes;  // Parents count within the tree.
  Time held;
};

class ForestGrower {
 public:
  ForestGrower(const Recording& recording, Span span) {
    for (PortIndex port = 0; port < recording.layout.port_count(); ++port) {
      const Time time{std::llround(recording.history.use_of(port, span).held_ps)};
      if (time == Time{}) continue;
      if (const std::optional<Holder> holder = holder_of(recording, port, span)) {
        held_.emplace(port, Held{*holder, time});
      }
    }
    for (auto& [port, held] : held_) {
      held.holder.passes_on = held.holder.passes_on && held_.contains(held.holder.port);
      children_[{held.holder.passes_on, held.holder.port}].push_back(port);
    }
  }

  std::vector<Tree> grow() {
    std::vector<Tree> trees;
    for (const auto& [parent, children] : children_) {
      if (!parent.first) trees.push_back(grow_from(parent.second, children));
    }
    // What is left hangs from a cycle, which is opened at one of its ports.
    for (const auto& [port, held] : held_) {
      if (held.placed) continue;
      PortIndex on_cycle = port;
      for (std::size_t i = 0; i < held_.size(); ++i) on_cycle = held_.at(on_cycle).holder.port;
      trees.push_back(grow_from(on_cycle, children_.at({true, on_cycle})));
    }
    return trees;
  }

 private:
  Tree grow_from(PortIndex root, std::span<const PortIndex> first_children) {
    Tree tree;
    tree.nodes.emplace_back().port = root;
    tree.nodes[0].first = kEndOfTime;
    const auto add = [&](std::uint32_t parent, std::span<const PortIndex> ports) {
      for (const PortIndex port : ports) {
        Held& held = held_.at(port);
        if (std::exchange(held.placed, true)) continue;
        tree.nodes.push_back({.port = port,
                              .name = {},
                              .parent = parent,
                              .first = held.holder.since,
                              .held = held.time});
        tree.held += held.time;
        if (parent == 0) tree.nodes[0].first = std::min(tree.nodes[0].first, held.holder.since);
      }
    };
    add(0, first_children);
    for (std::uint32_t next = 1; next < tree.nodes.size(); ++next) {
      const auto found = children_.find({true, tree.nodes[next].port});
      if (found != children_.end()) add(next, found->second);
    }
    return tree;
  }

  std::map<PortIndex, Held> held_;
  // By whether the parent passes a hold on, and its port.
  std::map<std::pair<bool, PortIndex>, std::vector<PortIndex>> children_;
};

std::vector<Findings::Pause> keep_foremost(std::vector<Tree> trees) {
  if (trees.empty()) return {};
  const auto first = [](const Tree& tree) { return tree.nodes[0].first; };
  std::iter_swap(trees.begin(), std::ranges::min_element(trees, {}, first));
  std::ranges::stable_sort(trees.begin() + 1, trees.end(), std::greater{}, &Tree::held);
  std::size_t room = kMostPauseNodes;
  for (Tree& tree : trees) {
    tree.nodes.resize(room < 2 ? 0 : std::min(tree.nodes.size(), room));
    room -= tree.nodes.size();
  }
  std::erase_if(trees, [](const Tree& tree) { return tree.nodes.empty(); });
  std::ranges::stable_sort(trees, {}, first);
  std::vector<Findings::Pause> pauses;
  for (Tree& tree : trees) {
    const auto offset = static_cast<std::uint32_t>(pauses.size());
    for (Findings::Pause& node : tree.nodes) {
      if (node.parent) *node.parent += offset;
      pauses.push_back(std::move(node));
    }
  }
  return pauses;
}

void find_victims(const Recording& recording, Span span, PauseForest& forest) {
  struct Stop {
    std::uint32_t node = 0;
    PortIndex root = 0;
    bool is_held = false;
  };
  std::vector<Stop> stops(recording.layout.port_count());
  PortIndex root = 0;
  for (std::uint32_t node = 0; node < forest.pauses.size(); ++node) {
    const Findings::Pause& pause = forest.pauses[node];
    if (pause.parent) {
      stops[pause.port] = {node, root, true};
    } else {
      root = pause.port;
    }
  }
  EvenSample<Findings::Victim> victims{kMostVictims};
  Path path;
  for (ConnectionId id = 0; id < recording.subnet.plan.connections.size(); ++id) {
    const ConnectionPlan route = recording.subnet.nic_route(id);
    const Span active = recording.active_span(id).within(span);
    if (active.length() <= 0) continue;
    path.crossings.clear();
    const Paths::Epoch epoch = recording.paths.epoch_at(active.from);
    for (std::uint32_t pair = 0; pair < route.queue_pair_count; ++pair) {
      recording.paths.follow(route.first_queue_pair + pair, Direction::data, epoch, path);
    }
    // Finds the held port on the path that is nearest to its root.
    const auto backward = std::views::reverse(path.crossings);
    const auto found = std::ranges::find_if(backward, [&](Path::Crossing crossing) {
      const Stop& stop = stops[crossing.port];
      return stop.is_held && !path.crosses(stop.root) &&
             recording.history.was_held(crossing.port, active, kLeastShareHeld * active.length());
    });
    if (found == backward.end()) continue;
    ++forest.victim_count;
    victims.offer(scramble(~std::uint64_t{id}), {.owner = recording.trace.connections[id].job,
                                                 .source = route.relay,
                                                 .destination = route.destination,
                                                 .held_at = stops[found->port].node});
  }
  forest.victims = victims.take_by(&Findings::Victim::source);
}

}  // namespace

std::optional<PortIndex> root_of_hold(const Recording& recording, PortIndex held, Span span) {
  if (recording.layout.role_of(held) == Layout::Role::to_nic) return held;
  std::optional<PortIndex> root;
  // A cycle has no root, and any port of it will do.
  for (std::size_t hop = 0; hop < 4 * kMaxSwitchHops; ++hop) {
    const std::optional<Holder> holder = holder_of(recording, root.value_or(held), span);
    if (!holder) break;
    root = holder->port;
    if (!holder->passes_on) break;
  }
  return root;
}

PauseForest grow_pause_forest(const Recording& recording, Span span) {
  if (!recording.history.held_any_since(span.from)) return {};
  PauseForest forest{.pauses = keep_foremost(ForestGrower{recording, span}.grow()), .victims = {}};
  for (Findings::Pause& pause : forest.pauses) pause.name = recording.layout.name_port(pause.port);
  if (!forest.pauses.empty()) find_victims(recording, span, forest);
  return forest;
}

}  // namespace fabricsim::sim
