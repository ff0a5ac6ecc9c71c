#include "scenarios/run/run.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/plan/model_settings.h"
#include "scenarios/run/memory_limit.h"
#include "topology/routing/routing.h"

namespace fabricsim::scenarios {
namespace {

topology::Pinning pinning_of(const sim::ModelConfig& model) {
  if (model.balancer.name == sim::kDestinationRouting) return topology::Pinning::by_destination;
  return model.balancer.name == sim::kStaticRouting ? topology::Pinning::even
                                                    : topology::Pinning::none;
}

}  // namespace

Run::Run(const Scenario& scenario)
    : scenario_{scenario},
      networks_{build_networks(scenario)},
      links_{sort_links(networks_)},
      records_causes_{scenario.run.record_causes} {
  if (scenario.jobs.empty() && scenario.flows.empty()) {
    scenario.reject("", {""}, "there is no traffic to run; give jobs or flows");
  }
  for (std::size_t i = 0; i < networks_.size(); ++i) {
    check_buffers(scenario, scenario.networks[i], networks_[i]);
    routes_.emplace_back(networks_[i].fabric,
                         topology::RouteOptions{.detours = networks_[i].model.detours});
    workloads_.push_back(place_workload(scenario, scenario.networks[i], routes_[i], networks_[i]));
    failures_.push_back(find_failures(scenario, scenario.networks[i], networks_[i]));
  }
  std::size_t in_run = 0;
  for (std::size_t network = 0; network < workloads_.size(); ++network) {
    const Workload& workload = workloads_[network];
    JobPlace place{.network = network, .in_run = in_run};
    const auto pass = [&](const sim::Job& job) {
      ++place.in_network;
      in_run = ++place.in_run;
      place.first_connection += job.connections().size();
    };
    if (workload.flows) pass(*workload.flows);
    for (const PlacedJob& job : workload.jobs) {
      jobs_.emplace_back(place).job = &job;
      pass(*job.job());
    }
  }
}

void Run::check_complete() const {
  for (std::size_t job = 0; job < scenario_.jobs.size(); ++job) {
    const auto& trace = scenario_.jobs[job].trace;
    if (trace && !trace->incomplete.empty()) {
      scenario_.reject_job(job, "file", trace->incomplete);
    }
  }
}

Run::Planned Run::plan() const {
  std::vector<sim::Subnet> subnets;
  std::string no_route;
  for (std::size_t i = 0; i < networks_.size(); ++i) {
    const topology::Fabric& fabric = networks_[i].fabric;
    const NetworkSpec& spec = scenario_.networks[i];
    const topology::RouteMap& routes = routes_[i];
    sim::Subnet& subnet =
        subnets.emplace_back(fabric.network, networks_[i].model, workloads_[i].all());
    subnet.network.routes = routes.routes();
    topology::PlanOptions options = spec.plan;
    options.pinning = pinning_of(spec.model);
    options.seed = scenario_.run.seed;
    try {
      subnet.plan = topology::plan_traffic(fabric, routes, subnet.jobs, options);
      subnet.faults = plan_faults(i, subnet.plan, [](const topology::Failure&) { return true; });
    } catch (const topology::NoRoute& error) {
      if (no_route.empty()) no_route = error.what();
    }
  }
  // Traffic without a route is refused whole. An idle run gives the tables their usual shape.
  if (!no_route.empty()) {
    for (sim::Subnet& subnet : subnets) {
      subnet.jobs.clear();
      subnet.plan = {};
      subnet.faults = {};
    }
  }

  return {.subnets = std::move(subnets), .no_route = no_route};
}

sim::FaultPlan Run::plan_faults(std::size_t network, const sim::TrafficPlan& traffic,
                                bool (*counts)(const topology::Failure&)) const {
  const NetworkSpec& spec = scenario_.networks[network];
  std::vector<topology::Failure> failures;
  std::ranges::copy_if(failures_[network], std::back_inserter(failures), counts);
  return topology::plan_faults(networks_[network].fabric, traffic, failures, spec.convergence,
                               spec.model.detours, pinning_of(spec.model));
}

Preview Run::preview(bool also_alone) const {
  const Planned planned = plan();
  const Extras extras{.records_causes = records_causes_,
                      .runs_jobs_alone = also_alone,
                      .share_of_steps_simulated = share_of_steps_simulated(planned.subnets)};
  return {estimate(scenario_, planned.subnets, workloads_, extras), describe_jobs(nullptr),
          planned.no_route, hardware_of(networks_)};
}

sim::RunOptions Run::options_for(sim::Execution execution, const ProgressReport& on_progress,
                                 std::string stage) const {
  sim::RunOptions options;
  options.execution = execution;
  options.seed = scenario_.run.seed;
  options.time_limit = scenario_.run.time_limit.value_or(options.time_limit);
  options.interrupt = interrupt_;
  if (on_progress) {
    options.on_progress = [&on_progress, name = std::move(stage)](Time now, double share) {
      on_progress(now, share, name);
    };
  }
  return options;
}

Outcome Run::execute(sim::Execution execution, const ProgressReport& on_progress) {
  check_complete();
  auto [subnets, no_route] = plan();
  require_memory(estimate(scenario_, subnets, workloads_).least_memory_bytes);
  std::vector<std::size_t> jobs_on;
  jobs_on.reserve(subnets.size());
  for (const sim::Subnet& subnet : subnets) jobs_on.push_back(subnet.jobs.size());

  const bool may_reuse = execution.reuses_steps && execution.engine != sim::Engine::reference;
  if (const std::optional<Time> quiet = may_reuse ? quiet_start(subnets) : std::nullopt) {
    if (std::optional<Outcome> outcome = reuse_steps(*quiet, execution, on_progress)) {
      outcome->loads = measure_loads(scenario_, links_, jobs_on, outcome->results);
      return std::move(*outcome);
    }
  }

  const std::vector<JobOutcome::WarmUp> warm_ups = warm_up(
      subnets, no_route.empty() ? jobs_ : std::span<const JobPlace>{}, execution, on_progress);
  sim::RunOptions options = options_for(execution, on_progress, "");
  options.series_cells = scenario_.run.series_cells;
  options.explains = records_causes_;
  options.sample_rows = scenario_.run.sample_rows;
  options.port_kinds = links_.of_port;
  Outcome outcome{.results = sim::simulate(subnets, options), .jobs = {}, .loads = {}};
  outcome.jobs = describe_jobs(&outcome.results);
  for (std::size_t i = 0; i < warm_ups.size(); ++i) {
    outcome.jobs[jobs_[i].job->position].warm_up = warm_ups[i];
  }
  if (no_route.empty()) {
    order_as_scenario(outcome.results);
  } else {
    outcome.results.failure = no_route;
  }
  outcome.hardware = hardware_of(networks_);
  for (const BuiltNetwork& network : networks_) {
    std::ranges::copy(network.idle_keys, std::back_inserter(outcome.idle_keys));
    for (const topology::Device& device : network.fabric.devices) {
      outcome.tiers.push_back(device.tier);
    }
  }
  outcome.loads = measure_loads(scenario_, links_, jobs_on, outcome.results);
  outcome.links = std::move(links_);
  return outcome;
}

std::vector<JobOutcome> Run::describe_jobs(const sim::Results* results) const {
  std::vector<JobOutcome> jobs(scenario_.jobs.size());
  for (const JobPlace& place : jobs_) {
    JobOutcome& outcome = jobs[place.job->position];
    outcome = describe_job(scenario_.jobs[place.job->position], *place.job);
    if (results != nullptr) add_times(*place.job, place.in_run, *results, outcome);
  }
  return jobs;
}

// The simulator lists flows network by network.
void Run::order_as_scenario(sim::Results& results) const {
  if (scenario_.flows.empty()) return;
  std::vector<sim::FlowRecord> ordered(scenario_.flows.size());
  auto record = results.flows.begin();
  std::size_t jobs_so_far = 0;
  for (const Workload& workload : workloads_) {
    for (const std::size_t position : workload.flow_positions) ordered[position] = *record++;
    jobs_so_far += workload.all().size();
    while (record != results.flows.end() && record->job < jobs_so_far) ordered.push_back(*record++);
  }
  results.flows = std::move(ordered);
}

}  // namespace fabricsim::scenarios
