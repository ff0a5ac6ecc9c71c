#include "sim/sampling/subnet_part.h"

#include <algorithm>
#include <utility>

namespace fabricsim::sim {
namespace {

std::vector<PinnedPath> paths_of(std::span<const PinnedPath> all,
                                 std::span<const QueuePairId> pairs) {
  std::vector<PinnedPath> paths;
  if (all.empty()) return paths;
  paths.reserve(2 * pairs.size());
  for (const std::size_t pair : pairs) {
    paths.insert(paths.end(), {all[2 * pair], all[(2 * pair) + 1]});
  }
  return paths;
}

Rerouting rerouting_of(const Rerouting& whole, std::span<const QueuePairId> pairs) {
  Rerouting part{.at = whole.at,
                 .routes = whole.routes,
                 .pinned_paths = paths_of(whole.pinned_paths, pairs),
                 .moves = {},
                 .stranded = {}};
  for (QueuePairId id = 0; id < pairs.size(); ++id) {
    // The moves are in the order of their queue pairs.
    for (Move move : std::ranges::equal_range(whole.moves, pairs[id], {}, &Move::queue_pair)) {
      move.queue_pair = id;
      part.moves.push_back(move);
    }
  }
  return part;
}

}  // namespace

SubnetPart cut_subnet(const Subnet& whole, std::vector<std::shared_ptr<const Job>> jobs,
                      std::span<const ConnectionId> origins, Time changes_until,
                      Time routes_until) {
  SubnetPart part{
      .subnet = {.network = whole.network, .config = whole.config, .jobs = std::move(jobs)},
      .origins = {}};
  TrafficPlan& plan = part.subnet.plan;
  for (const ConnectionId origin : origins) {
    ConnectionPlan route = whole.plan.connections[origin];
    const QueuePairId first =
        std::exchange(route.first_queue_pair, static_cast<QueuePairId>(plan.queue_pairs.size()));
    for (QueuePairId pair = first; pair < first + route.queue_pair_count; ++pair) {
      plan.queue_pairs.emplace_back(whole.plan.queue_pairs[pair]).connection =
          static_cast<ConnectionId>(plan.connections.size());
      part.origins.push_back(pair);
    }
    plan.connections.push_back(route);
  }
  plan.pinned_paths = paths_of(whole.plan.pinned_paths, part.origins);
  for (const PortChange& change : whole.faults.changes) {
    if (change.at <= changes_until) part.subnet.faults.changes.push_back(change);
  }
  for (const Rerouting& rerouting : whole.faults.reroutings) {
    if (rerouting.at > routes_until) break;
    part.subnet.faults.reroutings.push_back(rerouting_of(rerouting, part.origins));
  }
  return part;
}

}  // namespace fabricsim::sim
