#include "scenarios/sampling/operations.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>
#include <variant>

#include "scenarios/plan/estimates.h"
#include "sim/base/random.h"
#include "traffic/collectives/short_call.h"

namespace fabricsim::scenarios::sampling {
namespace {

// A run with more demands than this gives up single ports, if each connection has so many queue
// pairs that its hashes even out.
constexpr double kMostDemands = 6e7;
constexpr std::uint32_t kManyQueuePairs = 8;
constexpr double kFewMessages = 20'000;
constexpr double kTinyShare = 1e-4;

// Numbers that differ by up to about a fifth get the same class. frexp() is exact everywhere.
int size_class(double number) {
  int exponent = 0;
  const double fraction = std::frexp(number, &exponent);
  return (4 * exponent) + static_cast<int>(8 * fraction);
}

// What the operations of one family have in common.
using Likeness = std::tuple<std::uint64_t, const traffic::Channel*, traffic::Collective, bool,
                            traffic::Protocol, std::int64_t, Bytes, int, int>;

Likeness likeness_of(const Operation& operation, Time latency) {
  const int size = size_class(operation.size.real());
  const int distance = size_class(latency.real());
  if (operation.is_write()) {
    // A write's time follows its size so closely that one family serves a factor of four.
    return {operation.kind, nullptr, {}, false, {}, 0, {}, size / 8, distance};
  }
  const traffic::CallPlan& plan = *operation.prepared->plan;
  const traffic::Call& call = plan.call;
  return {operation.kind,
          plan.channels.empty() ? nullptr : plan.channels.front(),
          call.request.collective,
          call.request.is_return,
          call.protocol,
          call.channels,
          call.slice,
          size,
          distance};
}

}  // namespace

Operations::Operations(const Plan& plan, std::size_t network)
    : subnet_{plan.subnets[network]},
      links_{subnet_, plan.scenario->run.seed},
      jobs_(subnet_.jobs.size()),
      footprints_(sim::LinkMap::kHealthy + 1) {
  if (plan.flows[network].job) jobs_.front().flows = plan.flows[network].job.get();
  for (const PlacedJob& job :
       std::ranges::equal_range(plan.jobs, network, {}, &PlacedJob::network)) {
    jobs_[job.in_network] = {.program = job.program.get(),
                             .flows = job.flows.get(),
                             .first_connection = job.first_connection,
                             .warm_up = job.program ? plan.spec_of(job).warmup : 0};
  }
  for (std::uint32_t job = 0; job < jobs_.size(); ++job) {
    jobs_[job].first_operation = static_cast<OperationId>(operations_.size());
    if (jobs_[job].flows != nullptr) add_flows(job);
    if (jobs_[job].program == nullptr) continue;
    add_calls(job);
    add_sends(job);
  }
  find_families();
  choose_details();
}

void Operations::add_calls(std::uint32_t job) {
  const traffic::ProgramPlan& plan = jobs_[job].program->plan();
  const traffic::Program& program = *plan.program;
  const auto steps = static_cast<double>(jobs_[job].program->pace().steps);
  std::map<const traffic::CallPlan*, double> least_works;
  // How often each script makes each request, by the script and the membership.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::map<traffic::Request, std::uint32_t>>
      counts;
  for (std::uint32_t group = 0; group < program.groups.size(); ++group) {
    const std::vector<traffic::Rank>& ranks = program.groups[group].ranks;
    const std::uint32_t script = program.rank_setups[ranks.front()].script;
    const auto& memberships = program.rank_setups[ranks.front()].memberships;
    const auto membership = static_cast<std::uint32_t>(
        std::ranges::find(memberships, group, &traffic::Program::GroupMembership::group) -
        memberships.begin());
    const auto [entry, is_new] = counts.try_emplace({script, membership});
    for (const traffic::TaskId task : program.scripts[script].collectives_of(membership)) {
      if (!is_new) break;
      ++entry->second[program.scripts[script].collective_call(task).request];
    }
    auto& calls = jobs_[job].calls.emplace_back();
    const traffic::Communicators::MemberId first = plan.first_members[group];
    for (const auto& [request, count] : entry->second) {
      const traffic::Communicators::Prepared& prepared = plan.collectives.prepared(first, request);
      const traffic::CallPlan& call = *prepared.plan;
      calls.emplace_back(request, operations_.size());
      if (!least_works.contains(&call)) {
        // A call within a server costs too little to be worth shortening in a scene.
        least_works[&call] = call.volume.through_nics == 0 && call.volume.messages < kFewMessages
                                 ? 1
                                 : shorten(call, kTinyShare).share;
      }
      operations_.push_back(
          {.job = job,
           .kind = fold(job, plan.members[first].kind),
           .size = request.size,
           .ranks = static_cast<traffic::Rank>(ranks.size()),
           .first_member = first,
           .prepared = &prepared,
           .per_step = count,
           .transfers = count * steps,
           .bytes = call.volume.through_nics + call.volume.through_scale_up,
           .messages = call.volume.messages,
           .least_ps = std::max(1.0, (call.ideal - plan.collectives.launch_latency(call)).real()),
           .least_work = least_works[&call]});
    }
  }
}

void Operations::add_sends(std::uint32_t job) {
  const traffic::ProgramPlan& plan = jobs_[job].program->plan();
  for (traffic::Rank rank = 0; plan.has_sends() && rank < plan.program->ranks(); ++rank) {
    for (const traffic::Task& task : plan.program->script_of(rank).tasks()) {
      const auto* const send = std::get_if<traffic::Send>(&task.action);
      if (send == nullptr) continue;
      const sim::ConnectionId connection = plan.send_connections.at({rank, send->to});
      const auto [entry, is_new] =
          jobs_[job].sends.try_emplace({connection, send->size}, operations_.size());
      if (is_new) {
        operations_.push_back({.job = job,
                               .kind = fold(job, plan.send_kind),
                               .size = send->size,
                               .connection = connection,
                               .bytes = send->size.real(),
                               .messages = 1});
      }
      ++operations_[entry->second].per_step;
      operations_[entry->second].transfers += static_cast<double>(jobs_[job].program->pace().steps);
    }
  }
}

void Operations::add_flows(std::uint32_t job) {
  sim::ConnectionId connection = 0;
  for (const traffic::Flow& flow : jobs_[job].flows->flows()) {
    operations_.push_back({.job = job,
                           .kind = fold(job, 0),
                           .size = flow.size,
                           .connection = connection++,
                           .is_timed = flow.started_by == traffic::kNoTrigger,
                           .per_step = 1,
                           .transfers = 1,
                           .bytes = flow.size.real(),
                           .messages = 1});
  }
}

void Operations::find_families() {
  const EngineCosts costs{subnet_};
  const auto crowdedness = [&](OperationId id) {
    return footprint(id, sim::LinkMap::kHealthy).busiest_ps / std::max(1.0, operations_[id].bytes);
  };
  std::map<Likeness, std::uint32_t> families;
  for (OperationId id = 0; id < operations_.size(); ++id) {
    Operation& operation = operations_[id];
    const sim::Footprint& alone = footprint(id, sim::LinkMap::kHealthy);
    operation.uses_network = alone.data_packet_hops > 0;
    operation.cpu_seconds = costs.of_traffic(alone.data_packet_hops, operation.messages);
    if (operation.is_write()) operation.least_ps = std::max(1.0, alone.busiest_ps);
    const auto [entry, is_new] =
        families.try_emplace(likeness_of(operation, alone.latency), families.size());
    operation.family = entry->second;
    if (is_new) examples_.push_back(id);
    if (crowdedness(id) < crowdedness(examples_[operation.family])) {
      examples_[operation.family] = id;
    }
  }
}

// Many transfers that each have many queue pairs would take a pass too long. They ask only for
// whole cuts, and what their hashes cost is left to the samples.
void Operations::choose_details() {
  std::vector<double> by_family(examples_.size());
  const auto count = [&] {
    std::ranges::fill(by_family, 0);
    for (OperationId id = 0; id < operations_.size(); ++id) {
      const Operation& operation = operations_[id];
      if (!operation.uses_network) continue;
      by_family[operation.family] +=
          operation.transfers *
          static_cast<double>(footprint(id, sim::LinkMap::kHealthy).demands.size());
    }
    demands_in_run_ = std::accumulate(by_family.begin(), by_family.end(), 1.0);
  };
  count();
  const auto has_many_paths = [&](const sim::ConnectionPlan& route) {
    return route.queue_pair_count == 0 || route.queue_pair_count >= kManyQueuePairs;
  };
  if (demands_in_run_ <= kMostDemands || subnet_.config.balancer.traits != sim::Reordering::never ||
      !std::ranges::all_of(subnet_.plan.connections, has_many_paths)) {
    return;
  }
  std::vector<bool> is_coarse(by_family.size());
  for (double left = demands_in_run_; left > kMostDemands;) {
    const auto largest = std::ranges::max_element(by_family);
    is_coarse[largest - by_family.begin()] = true;
    left -= std::exchange(*largest, 0);
  }
  for (Operation& operation : operations_) {
    operation.detail =
        is_coarse[operation.family] ? sim::Detail::cuts : sim::Detail::ports_and_cuts;
  }
  footprints_[sim::LinkMap::kHealthy].clear();
  count();
}

OperationId Operations::of_call(std::uint32_t job, std::uint32_t group,
                                const traffic::Request& request) const {
  return std::ranges::lower_bound(jobs_[job].calls[group], std::pair{request, OperationId{0}})
      ->second;
}

OperationId Operations::of_write(std::uint32_t job, sim::ConnectionId connection,
                                 Bytes size) const {
  if (jobs_[job].flows != nullptr) return jobs_[job].first_operation + connection;
  return jobs_[job].sends.at({connection, size});
}

sim::GpuId Operations::gpu_of(const Operation& operation, traffic::Rank place) const {
  if (operation.is_write()) {
    const sim::Connection& ends = subnet_.jobs[operation.job]->connections()[operation.connection];
    return place == 0 ? ends.source : ends.destination;
  }
  const traffic::ProgramPlan& plan = jobs_[operation.job].program->plan();
  return plan.gpus[plan.members[operation.first_member + place].rank].id;
}

std::vector<sim::ConnectionLoad> Operations::loads(OperationId id, bool with_flags) const {
  const Operation& operation = operations_[id];
  const Job& job = jobs_[operation.job];
  if (operation.is_write()) {
    return {{job.first_connection + operation.connection, std::max(1.0, operation.bytes), 1}};
  }
  const traffic::Call& call = operation.prepared->plan->call;
  const double flags = with_flags ? flags_for(120_B, call.protocol).real() / 120 : 0;
  std::vector<sim::ConnectionLoad> loads;
  for (const std::uint32_t number : operation.prepared->instances) {
    const auto& [channel, first, workers, calls] = job.program->plan().collectives.instance(number);
    for (std::uint32_t link = 0; link < channel->links().size(); ++link) {
      const double payload = channel->load(call, link);
      if (payload == 0) continue;
      loads.push_back({.connection = job.first_connection + first + link,
                       .bytes = payload * (1 + flags),
                       .messages = messages_on(*channel, call, link)});
    }
  }
  return loads;
}

const sim::Footprint& Operations::footprint(OperationId id, std::size_t phase) {
  const bool is_healthy = phase == sim::LinkMap::kHealthy || links_.phases()[phase].is_healthy;
  if (is_healthy || !operations_[id].uses_network) phase = sim::LinkMap::kHealthy;
  footprints_[phase].resize(operations_.size());
  std::optional<sim::Footprint>& known = footprints_[phase][id];
  if (!known) known = links_.footprint(loads(id), phase, operations_[id].detail);
  return *known;
}

}  // namespace fabricsim::scenarios::sampling
