#include "scenarios/plan/group_calls.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

namespace fabricsim::scenarios {
namespace {

// `routes` are those of the job's connections.
std::int64_t count_queue_pairs(const traffic::Communicators& collectives,
                               const traffic::ProgramPlan::DistinctCall& distinct,
                               std::span<const sim::ConnectionPlan> routes) {
  const traffic::Call& call = distinct.plan->call;
  std::int64_t count = 0;
  for (const std::uint32_t id : collectives.prepared(distinct.member, call.request).instances) {
    const traffic::Communicators::Instance& instance = collectives.instance(id);
    for (std::uint32_t link = 0; link < instance.channel->links().size(); ++link) {
      const std::uint32_t pairs = routes[instance.first_connection + link].queue_pair_count;
      if (pairs > 0 && instance.channel->load(call, link) > 0) count += pairs;
    }
  }
  return count;
}

}  // namespace

std::vector<GroupCalls> group_calls(const Plan& plan, const PlacedJob& job) {
  if (!job.program || !plan.no_route.empty()) return {};
  const traffic::ProgramPlan& program = job.program->plan();
  const std::span routes =
      std::span{plan.subnets[job.network].plan.connections}.subspan(job.first_connection);
  const auto way = [](const CallChoice& choice) {
    return std::tie(choice.collective, choice.algorithm, choice.protocol, choice.channels,
                    choice.queue_pairs);
  };

  std::vector<GroupCalls> groups;
  std::map<std::pair<std::uint32_t, const traffic::Graphs*>, std::size_t> places;
  for (const traffic::ProgramPlan::DistinctCall& distinct : program.calls) {
    const traffic::Call& call = distinct.plan->call;
    if (call.channels == 0) continue;
    const auto [place, is_new] =
        places.try_emplace({distinct.kind, distinct.plan->graphs}, groups.size());
    if (is_new) {
      groups.push_back(
          {program.kinds[distinct.kind].kind, distinct.ranks, *distinct.plan->graphs, {}});
    }
    const Bytes size = call.request.size;
    const CallChoice choice{call.request.collective,
                            call.algorithm,
                            call.protocol,
                            call.channels,
                            count_queue_pairs(program.collectives, distinct, routes),
                            size,
                            size};
    std::vector<CallChoice>& calls = groups[place->second].calls;
    const auto alike = std::ranges::find(calls, way(choice), way);
    CallChoice& merged = alike == calls.end() ? calls.emplace_back(choice) : *alike;
    merged.smallest = std::min(merged.smallest, size);
    merged.largest = std::max(merged.largest, size);
  }
  for (GroupCalls& group : groups) {
    std::ranges::stable_sort(group.calls, {}, [](const CallChoice& choice) {
      return std::pair{choice.collective, choice.smallest};
    });
  }
  return groups;
}

}  // namespace fabricsim::scenarios
