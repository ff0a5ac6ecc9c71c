#include "traffic/programs/program_plan.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace fabricsim::traffic {

ProgramPlan::ProgramPlan(std::shared_ptr<const Program> source, std::vector<Gpu> gpus_by_rank,
                         const Method& method, const TreeFinder& find_trees)
    : program{std::move(source)}, gpus{std::move(gpus_by_rank)}, collectives{method} {
  for (Rank rank = 0; rank < gpus.size(); ++rank) {
    RankRange& range = ranks_on[gpus[rank].server];
    if (range.count++ > 0) continue;
    range.first = rank;
    servers.push_back(gpus[rank].server);
  }
  prepare_collectives(find_trees);
  prepare_sends(method.priority);
}

std::uint32_t ProgramPlan::kind_called(const std::string& name) {
  if (std::ranges::count(kinds, name, &KindTotals::kind) == 0) kinds.push_back({.kind = name});
  return static_cast<std::uint32_t>(std::ranges::find(kinds, name, &KindTotals::kind) -
                                    kinds.begin());
}

void ProgramPlan::prepare_collectives(const TreeFinder& find_trees) {
  std::set<std::pair<const CallPlan*, std::uint32_t>> known;
  for (const auto& [kind_name, ranks] : program->groups) {
    const std::uint32_t kind = kind_called(kind_name);
    std::vector<Gpu> own;
    for (const Rank rank : ranks) {
      members.push_back({.rank = rank, .kind = kind, .is_first = own.empty()});
      own.push_back(gpus[rank]);
    }
    // All members make the same calls, so those of the first stand for all.
    const auto& memberships = program->rank_setups[ranks.front()].memberships;
    const auto membership =
        std::ranges::find(memberships, first_members.size(), &Program::GroupMembership::group) -
        memberships.begin();
    const auto [lowest, highest] = std::ranges::minmax(ranks);
    // Only a domain of several servers leaves the scheduler a choice.
    const std::int64_t room = collectives.method().hardware.ranks_per_domain;
    const bool fits_one_domain =
        highest - lowest < room && room > ranks_on.at(own.front().server).count;
    first_members.push_back(collectives.add_group(own, find_trees, fits_one_domain));
    const Script& script = program->script_of(ranks.front());
    for (const TaskId task : script.collectives_of(static_cast<std::uint32_t>(membership))) {
      const Request& request = script.collective_call(task).request;
      const CallPlan& plan = collectives.prepare(first_members.back(), request);
      if (known.emplace(&plan, kind).second) {
        calls.push_back({&plan, static_cast<Rank>(ranks.size()), kind, first_members.back()});
      }
      volume.add(plan.volume, 1);
      const double callers =
          request.collective == Collective::send ? 1 : static_cast<double>(ranks.size());
      kinds[kind].calls += callers;
      kinds[kind].bytes += callers * request.size.real();
    }
  }
  connections = collectives.take_connections();
}

void ProgramPlan::prepare_sends(sim::Priority priority) {
  first_send_connection = static_cast<sim::ConnectionId>(connections.size());
  const auto is_send = [](const Task& task) { return std::holds_alternative<Send>(task.action); };
  if (std::ranges::none_of(program->scripts, [&](const Script& script) {
        return std::ranges::any_of(script.tasks(), is_send);
      })) {
    return;
  }
  send_kind = kind_called("sends");
  for (Rank rank = 0; rank < program->ranks(); ++rank) {
    for (const Task& task : program->script_of(rank).tasks()) {
      if (!is_send(task)) continue;
      const auto [size, to, tag] = std::get<Send>(task.action);
      const bool near = gpus[rank].domain == gpus[to].domain;
      (near ? volume.through_scale_up : volume.through_nics) += size.real();
      ++volume.messages;
      ++kinds[send_kind].calls;
      kinds[send_kind].bytes += size.real();
      if (!send_connections.try_emplace({rank, to}, connections.size()).second) continue;
      send_pairs.emplace_back(rank, to);
      connections.push_back(
          {.source = gpus[rank].id,
           .destination = gpus[to].id,
           .medium = near ? sim::Connection::Medium::scale_up : sim::Connection::Medium::network,
           .exit = gpus[rank].id,
           .priority = priority,
           .reports_acknowledged = true,
           .is_nccl_send = true});
    }
  }
}

}  // namespace fabricsim::traffic
