// The part of Run that finds each job's time without the other traffic (docs/guide/traffic.md).
//
// A run for each job would take jobs x fabric. But jobs that share no link can affect each other
// only through a switch's buffer, and only if that switch pauses, drops or marks. So they run
// together, and a job that meets such a switch runs again among jobs that share no switch with it.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "scenarios/run/job_selection.h"
#include "scenarios/run/run.h"
#include "topology/routing/job_reach.h"

namespace fabricsim::scenarios {
namespace {

using topology::Reach;

std::optional<Time> mean_of(std::span<const Time> times) {
  if (times.empty()) return std::nullopt;
  Int128 sum = 0;
  for (const Time time : times) sum += time.count();
  return Time{static_cast<std::int64_t>(sum / std::ssize(times))};
}

// Those of `jobs`, which are positions in `reaches`, in groups that have no node of `list` in
// common.
std::vector<std::vector<std::size_t>> groups_of(std::span<const std::size_t> jobs,
                                                std::span<const Reach> reaches,
                                                std::vector<sim::NodeId> Reach::* list) {
  std::vector<std::span<const sim::NodeId>> nodes_of;
  nodes_of.reserve(jobs.size());
  for (const std::size_t job : jobs) nodes_of.emplace_back(reaches[job].*list);
  std::vector<std::vector<std::size_t>> groups = topology::group_apart(nodes_of);
  for (std::vector<std::size_t>& group : groups) {
    for (std::size_t& item : group) item = jobs[item];
  }
  return groups;
}

// The jobs of `group` that met another at a node which paused, dropped or marked. The network's
// nodes are numbered from `first_node` in the results.
std::vector<std::size_t> jobs_that_met(std::span<const std::size_t> group,
                                       std::span<const Reach> reaches, const sim::Results& results,
                                       std::size_t first_node) {
  std::vector<bool> has_acted(results.node_names.size());
  for (const auto& port : results.ports) {
    const sim::PortCounters& counts = port.counters;
    if (counts.pauses_sent + counts.drops + counts.ecn_marks > 0) has_acted[port.node] = true;
  }
  std::unordered_map<sim::NodeId, int> visitors;
  for (const std::size_t job : group) {
    for (const sim::NodeId node : reaches[job].nodes) ++visitors[node];
  }
  std::vector<std::size_t> met;
  std::ranges::copy_if(group, std::back_inserter(met), [&](std::size_t job) {
    return std::ranges::any_of(reaches[job].nodes, [&](sim::NodeId node) {
      return has_acted[first_node + node] && visitors[node] > 1;
    });
  });
  return met;
}

}  // namespace

sim::Results Run::run_without_others(std::span<sim::Subnet> subnets, std::span<const JobPlace> jobs,
                                     sim::Execution execution, const ProgressReport& on_progress,
                                     Outcome& outcome) const {
  warm_up(subnets, jobs, execution, on_progress);
  JobSelection selection{subnets};
  std::vector<const PlacedJob*> copies;
  copies.reserve(jobs.size());
  for (const JobPlace& place : jobs) {
    copies.push_back(&selection.select(*place.job, place.network, place.in_network,
                                       scenario_.jobs[place.job->position].pace.steps));
  }
  const std::string stage =
      fmt::format("{} alone", jobs.size() == 1 ? copies[0]->job()->name() : "jobs");
  sim::Results results = sim::simulate(subnets, options_for(execution, on_progress, stage));
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    JobOutcome& shared = outcome.jobs[copies[i]->position];
    JobOutcome alone = describe_job(scenario_.jobs[copies[i]->position], *copies[i]);
    add_times(*copies[i], jobs[i].in_run, results, alone);
    const bool has_finished = alone.felt_times().size() == shared.felt_times().size();
    shared.alone = has_finished && !is_interrupted() ? mean_of(alone.felt_times()) : std::nullopt;
  }
  return results;
}

void Run::measure_alone(Outcome& outcome, sim::Execution execution,
                        const ProgressReport& on_progress) const {
  if (scenario_.jobs.empty() || scenario_.jobs.size() + scenario_.flows.size() < 2) return;
  std::vector<sim::Subnet> subnets = plan().subnets;
  std::size_t first_node = 0;
  for (std::size_t network = 0; network < subnets.size();
       first_node += subnets[network++].network.nodes.size()) {
    const sim::Subnet& subnet = subnets[network];
    const std::span<const JobPlace> jobs =
        std::ranges::equal_range(jobs_, network, {}, &JobPlace::network);
    // Networks share nothing, so a job that has its network to itself needs no second run.
    if (subnet.jobs.size() == 1) {
      for (const JobPlace& place : jobs) {
        JobOutcome& job = outcome.jobs[place.job->position];
        job.alone = mean_of(job.felt_times());
      }
      continue;
    }
    std::vector<Reach> reaches;
    for (const JobPlace& place : jobs) {
      // A detour can lead anywhere, so one node that all have in common keeps the jobs apart.
      reaches.push_back(
          subnet.config.detours
              ? Reach{.lower_ends = {0}, .nodes = {0}}
              : reach_of(networks_[network].fabric, subnet.plan,
                         std::span{subnet.plan.connections}.subspan(
                             place.first_connection, place.job->job()->connections().size()),
                         !subnet.faults.reroutings.empty()));
    }
    std::vector<std::size_t> left(jobs.size());
    std::iota(left.begin(), left.end(), 0);
    for (const auto list : {&Reach::lower_ends, &Reach::nodes}) {
      for (const std::vector<std::size_t>& group :
           groups_of(std::exchange(left, {}), reaches, list)) {
        if (is_interrupted()) break;
        std::vector<JobPlace> places;
        places.reserve(group.size());
        for (const std::size_t job : group) places.push_back(jobs[job]);
        const sim::Results results =
            run_without_others(subnets, places, execution, on_progress, outcome);
        for (const std::size_t job : jobs_that_met(group, reaches, results, first_node)) {
          outcome.jobs[jobs[job].job->position].alone.reset();
          left.push_back(job);
        }
      }
    }
  }
}

}  // namespace fabricsim::scenarios
