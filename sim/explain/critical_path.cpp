#include "sim/explain/critical_path.h"

#include <algorithm>
#include <ranges>

namespace fabricsim::sim {
namespace {

constexpr std::size_t kServersSampled = 16;

const std::deque<Action>& actions_on(const Recording& recording, GpuId gpu) {
  return recording.trace.actions[recording.subnet.network.server_of(gpu)];
}

Time time_of(const Action& action) { return action.start.at; }

}  // namespace

const Action* find_start(const Recording& recording, Mark end) {
  GpuId gpu = end.subject;
  if (end.kind != WaitKind::overrun) {
    const ConnectionPlan& route = recording.subnet.plan.connections[end.subject];
    gpu = end.kind == WaitKind::clear_to_send ? route.destination : route.source;
  }
  const WaitKind kind = end.kind == WaitKind::ack ? WaitKind::data : end.kind;
  const std::deque<Action>& actions = actions_on(recording, gpu);
  // The legs of a path do not overlap, so all their searches read about one server's trace.
  for (auto each = std::ranges::upper_bound(actions, end.at, {}, time_of);
       each != actions.begin();) {
    const Mark& start = (--each)->start;
    if (start.subject == end.subject && start.number == end.number && start.kind == kind) {
      return &*each;
    }
  }
  return nullptr;
}

std::vector<Leg> trace_back(const Recording& recording, Mark end, Time since) {
  std::vector<Leg> legs;
  while (end.kind != WaitKind::nothing && end.at > since) {
    const Action* const start = find_start(recording, end);
    if (start == nullptr) break;
    const bool overran = end.kind == WaitKind::overrun;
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

std::vector<Mark> latest_releases(const Recording& recording, std::uint32_t job) {
  const std::span<const NodeId> servers = recording.jobs[job].job->servers();
  const std::size_t stride = std::max<std::size_t>(1, servers.size() / kServersSampled);
  std::vector<Mark> releases;
  for (std::size_t index = 0; index < servers.size(); index += stride) {
    for (const Action& action : std::views::reverse(recording.trace.actions[servers[index]])) {
      if (action.start.kind == WaitKind::overrun ||
          recording.trace.connections[action.start.subject].job != job) {
        continue;
      }
      releases.push_back(action.released_by);
      break;
    }
  }
  return releases;
}

double others_share_of_scale_up(const Recording& recording, ConnectionId id, Span span) {
  const ConnectionPlan& route = recording.subnet.plan.connections[id];
  const std::deque<Action>& actions = actions_on(recording, route.source);
  double all = 1;
  double others = 0;
  for (auto each = std::ranges::lower_bound(actions, span.from, {}, time_of);
       each != actions.end() && each->start.at < span.to; ++each) {
    if (each->start.kind != WaitKind::data) continue;
    const ConnectionPlan& other = recording.subnet.plan.connections[each->start.subject];
    const bool uses_scale_up = other.queue_pair_count == 0 || other.source != other.relay;
    if (!uses_scale_up || (other.source != route.source && other.relay != route.relay)) continue;
    all += static_cast<double>(each->amount);
    if (recording.job_of(each->start.subject) != recording.job_of(id)) {
      others += static_cast<double>(each->amount);
    }
  }
  return others / all;
}

Bytes posted_beside(const Recording& recording, ConnectionId id, Span span) {
  const ConnectionPlan& route = recording.subnet.plan.connections[id];
  const std::deque<Action>& actions = actions_on(recording, route.source);
  Bytes posted;
  for (auto each = std::ranges::lower_bound(actions, span.from, {}, time_of);
       each != actions.end() && each->start.at < span.to; ++each) {
    if (each->start.kind != WaitKind::data) continue;
    const ConnectionPlan other = recording.subnet.nic_route(each->start.subject);
    if (other.relay == recording.subnet.network.nic_of(route.relay) && other.queue_pair_count > 0 &&
        recording.trace.connections[each->start.subject].job ==
            recording.trace.connections[id].job) {
      posted += Bytes{each->amount};
    }
  }
  return posted;
}

}  // namespace fabricsim::sim
