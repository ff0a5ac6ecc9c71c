#include "sim/explain/critical_path.h"

#include <algorithm>
#include <ranges>

namespace fabricsim::sim {
namespace {

constexpr std::size_t kServersSampled = 16;

const std::deque<Footprint>& footprints_on(const Endpoints& endpoints, NicId gpu) {
  return endpoints.trails[endpoints.network.nics[gpu].server].footprints;
}

Time time_of(const Footprint& footprint) { return footprint.start.at; }

}  // namespace

const Footprint* find_start(const Endpoints& endpoints, Mark end) {
  NicId gpu = end.subject;
  if (end.kind != Mark::Kind::overrun) {
    const ConnectionPlan& route = endpoints.plan.connections[end.subject];
    gpu = end.kind == Mark::Kind::clear_to_send ? route.destination : route.source;
  }
  const Mark::Kind kind = end.kind == Mark::Kind::ack ? Mark::Kind::data : end.kind;
  const std::deque<Footprint>& footprints = footprints_on(endpoints, gpu);
  // The legs of a path do not overlap, so all their searches read about one server's trail.
  for (auto each = std::ranges::upper_bound(footprints, end.at, {}, time_of);
       each != footprints.begin();) {
    const Mark& start = (--each)->start;
    if (start.subject == end.subject && start.number == end.number && start.kind == kind) {
      return &*each;
    }
  }
  return nullptr;
}

std::vector<Leg> trace_back(const Endpoints& endpoints, Mark end, Time since) {
  std::vector<Leg> legs;
  while (end.kind != Mark::Kind::nothing && end.at > since) {
    const Footprint* const start = find_start(endpoints, end);
    if (start == nullptr) break;
    const bool overran = end.kind == Mark::Kind::overrun;
    legs.push_back({.kind = end.kind,
                    .subject = end.subject,
                    .number = end.number,
                    .size = Bytes{overran ? 0 : start->amount},
                    .span = {overran ? end.at - Time{start->amount} : start->start.at, end.at}});
    end = start->released_by;
  }
  std::ranges::reverse(legs);
  return legs;
}

std::vector<Mark> latest_releases(const Endpoints& endpoints, std::uint32_t job) {
  const std::span<const NodeId> servers = endpoints.jobs[job].job->servers();
  const std::size_t stride = std::max<std::size_t>(1, servers.size() / kServersSampled);
  std::vector<Mark> releases;
  for (std::size_t index = 0; index < servers.size(); index += stride) {
    for (const Footprint& footprint :
         std::views::reverse(endpoints.trails[servers[index]].footprints)) {
      if (footprint.start.kind == Mark::Kind::overrun ||
          endpoints.connections[footprint.start.subject].job != job) {
        continue;
      }
      releases.push_back(footprint.released_by);
      break;
    }
  }
  return releases;
}

Bytes posted_beside(const Endpoints& endpoints, ConnectionId id, Span span) {
  const ConnectionPlan& route = endpoints.plan.connections[id];
  const std::deque<Footprint>& footprints = footprints_on(endpoints, route.source);
  Bytes posted;
  for (auto each = std::ranges::lower_bound(footprints, span.from, {}, time_of);
       each != footprints.end() && each->start.at < span.to; ++each) {
    if (each->start.kind != Mark::Kind::data) continue;
    const ConnectionPlan& other = endpoints.plan.connections[each->start.subject];
    if (other.relay == route.relay && other.queue_pair_count > 0 &&
        endpoints.connections[each->start.subject].job == endpoints.connections[id].job) {
      posted += Bytes{each->amount};
    }
  }
  return posted;
}

}  // namespace fabricsim::sim
