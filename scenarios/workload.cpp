#include "scenarios/workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "scenarios/fabrics.h"

namespace fabricsim::scenarios {
namespace {

using sim::NodeId;

constexpr std::int64_t kMaxConnections = 1 << 24;

class JobPlacer {
 public:
  JobPlacer(const Scenario& scenario, const NetworkSpec& network, const topology::Fabric& fabric)
      : scenario_{scenario}, network_{network} {
    for (NodeId server = 0; server < fabric.network.server_count; ++server) {
      if (fabric.devices[server].stores) break;
      const auto nics =
          std::ranges::equal_range(fabric.network.nics, server, {}, &sim::Nic::server);
      servers_.push_back(
          {.server = server,
           .domain = fabric.devices[server].domain,
           .first_gpu = static_cast<sim::NicId>(nics.begin() - fabric.network.nics.begin()),
           .gpus = static_cast<std::uint32_t>(nics.size())});
    }
    // Listed servers are spoken for, wherever their job stands in the list.
    taken_.resize(servers_.size());
    for (std::size_t job = 0; job < scenario.jobs.size(); ++job) {
      if (scenario.jobs[job].network == network.name) take_listed(job);
    }
  }

  std::unique_ptr<traffic::TrainingJob> place(std::size_t job) {
    const JobSpec& spec = scenario_.jobs[job];
    std::vector<NodeId> chosen = spec.choice.listed.empty() ? choose(job) : spec.choice.listed;
    traffic::order_ranks(chosen, spec.rank_order, scenario_.run.seed, job, servers_);
    std::vector<traffic::Member> members;
    members.reserve(chosen.size());
    for (const NodeId server : chosen) members.push_back(servers_[server]);
    traffic::TrainingConfig config = spec.training;
    config.nccl = network_.nccl;
    config.nccl.priority = spec.priority;
    check(job, config, members);
    return std::make_unique<traffic::TrainingJob>(config, members, scenario_.run.seed, job);
  }

 private:
  [[noreturn]] void blame(std::size_t job, std::string_view key, std::string_view why) const {
    scenario_.blame(fmt::format("jobs.{}", job), {key}, why);
  }

  void take_listed(std::size_t job) {
    const JobSpec& spec = scenario_.jobs[job];
    std::vector<NodeId> listed = spec.choice.listed;
    if (listed.empty()) return;
    std::ranges::sort(listed);
    if (listed.back() >= servers_.size()) {
      blame(job, "placement",
            fmt::format("there is no server {}; valid servers: 0 to {}", listed.back(),
                        std::ssize(servers_) - 1));
    }
    if (const auto twice = std::ranges::adjacent_find(listed); twice != listed.end()) {
      blame(job, "placement", fmt::format("server {} is listed twice", *twice));
    }
    if (spec.servers && *spec.servers != std::ssize(listed)) {
      blame(job, "servers",
            fmt::format("is {}, but placement lists {}", *spec.servers, listed.size()));
    }
    for (const NodeId server : listed) taken_[server] = true;
  }

  // In a real cluster some servers lack a cable, and a scheduler would pass them over.
  [[nodiscard]] std::uint32_t usual_nic_count() const {
    std::map<std::uint32_t, std::size_t> servers_with;
    for (const traffic::Member& server : servers_) ++servers_with[server.gpus];
    const auto commonest = std::ranges::max_element(
        servers_with, {}, [](const auto& each) { return std::pair{each.second, each.first}; });
    return commonest == servers_with.end() ? 0 : commonest->first;
  }

  std::vector<NodeId> choose(std::size_t job) {
    const JobSpec& spec = scenario_.jobs[job];
    if (spec.rank_order == traffic::RankOrder::listed) {
      blame(job, "rank_order",
            "'listed' needs a list of servers in placement; other values: topology, shuffled");
    }
    // A job on every server shares them with the others.
    const bool everywhere = spec.servers.value_or(std::ssize(servers_)) == std::ssize(servers_);
    const std::uint32_t usual = usual_nic_count();
    std::vector<NodeId> free;
    for (NodeId server = 0; server < servers_.size(); ++server) {
      if (everywhere || (!taken_[server] && servers_[server].gpus == usual)) free.push_back(server);
    }
    const std::int64_t count = spec.servers.value_or(std::ssize(free));
    if (count > std::ssize(free) || count == 0) {
      blame(job, "servers",
            fmt::format(
                "needs {} servers, but {} of the fabric's {} are free and have {} NICs{}", count,
                free.size(), servers_.size(), usual,
                free.size() < servers_.size() ? "; to share servers, list them in placement" : ""));
    }
    if (everywhere) return free;
    free = traffic::place(free, count, spec.choice.placement, scenario_.run.seed, job);
    for (const NodeId server : free) taken_[server] = true;
    return free;
  }

  void check(std::size_t job, const traffic::TrainingConfig& config,
             std::span<const traffic::Member> members) {
    const auto [fewest, most] = std::ranges::minmax(members, {}, &traffic::Member::gpus);
    if (fewest.gpus != most.gpus || fewest.gpus == 0) {
      blame(job, "placement",
            fmt::format("a job's servers need equally many NICs, but server {} has {} and server "
                        "{} has {}; give a number of servers, or list equal ones",
                        fewest.server, fewest.gpus, most.server, most.gpus));
    }
    const std::int64_t ranks = std::ssize(members) * most.gpus;
    if (config.straggler_rank >= ranks) {
      blame(job, "straggler.rank",
            fmt::format("there is no rank {}; valid ranks: 0 to {}", config.straggler_rank,
                        ranks - 1));
    }
    const Time longest_compute = config.compute + config.jitter + config.straggler_delay;
    if (longest_compute.real() * static_cast<double>(config.steps) > kEndOfTime.real()) {
      blame(job, "steps",
            "their compute adds up to more than the 26 days that the clock can count");
    }
    const traffic::Group group = traffic::form_groups(members, config.grouping).front();
    connections_ += ranks * traffic::channel_count(group, config.size, config.nccl.channels) *
                    network_.plan.queue_pairs;
    if (connections_ > kMaxConnections) {
      blame(job, "",
            fmt::format("ranks times channels times queue pairs come to {}; the limit is {}",
                        connections_, kMaxConnections));
    }
  }

  const Scenario& scenario_;
  const NetworkSpec& network_;
  std::vector<traffic::Member> servers_;

  std::vector<bool> taken_;
  std::int64_t connections_ = 0;
};

void check_flow(const Scenario& scenario, std::size_t position, const topology::Fabric& fabric) {
  const traffic::Flow& flow = scenario.flows[position].flow;
  const std::string where = fmt::format("flows.{}", position);
  check_nic(scenario, where, "src", flow.source, fabric);
  check_nic(scenario, where, "dst", flow.destination, fabric);
  if (flow.source == flow.destination) {
    scenario.blame(where, {"dst"}, fmt::format("NIC {} cannot send to itself", flow.source));
  }
}

}  // namespace

std::vector<sim::Job*> Workload::all() const {
  std::vector<sim::Job*> result;
  if (flows) result.push_back(flows.get());
  for (const auto& job : jobs) result.push_back(job.get());
  return result;
}

Workload place_workload(const Scenario& scenario, const NetworkSpec& network,
                        const topology::Fabric& fabric) {
  Workload workload;
  std::vector<traffic::Flow> flows;
  for (std::size_t position = 0; position < scenario.flows.size(); ++position) {
    if (scenario.flows[position].network != network.name) continue;
    check_flow(scenario, position, fabric);
    flows.push_back(scenario.flows[position].flow);
    workload.flow_positions.push_back(position);
  }
  if (!flows.empty()) {
    workload.flows = std::make_unique<traffic::PlainFlows>(std::move(flows), fabric.network.nics);
  }

  JobPlacer placer{scenario, network, fabric};
  for (std::size_t position = 0; position < scenario.jobs.size(); ++position) {
    if (scenario.jobs[position].network != network.name) continue;
    workload.jobs.push_back(placer.place(position));
    workload.job_positions.push_back(position);
  }
  return workload;
}

}  // namespace fabricsim::scenarios
