#include "scenarios/run.h"

#include <algorithm>
#include <cmath>

#include "scenarios/model_settings.h"
#include "topology/routing.h"
#include "traffic/ideal_time.h"

namespace fabricsim::scenarios {
namespace {

// The fastest NIC and the shortest cable among the job's.
traffic::BestCase best_case(const traffic::TrainingJob& job, const BuiltNetwork& network) {
  Rate fastest;
  Time shortest = kEndOfTime / 4;
  for (const traffic::Group& group : job.groups()) {
    for (const traffic::Island& island : group) {
      for (const sim::NicId nic : island) {
        Rate rate;
        for (const sim::Link& link : network.fabric.links_of(nic)) {
          rate += link.rate;
          shortest = std::min(shortest, link.latency);
        }
        fastest = std::max(fastest, rate);
      }
    }
  }
  return {.nic_payload_bits_per_second = fastest.real() * network.model.transport.efficiency(),
          .nic_to_nic = (shortest * 2) + network.model.switches.latency,
          .scale_up = network.model.scale_up};
}

JobOutcome describe(const traffic::TrainingJob& job, const BuiltNetwork& network) {
  const traffic::Group& group = job.groups().front();
  JobOutcome outcome;
  outcome.name = job.name();
  outcome.groups = std::ssize(job.groups());
  outcome.ranks = traffic::rank_count(group);
  outcome.size = job.config().size;
  outcome.ideal = traffic::ideal_time(job, best_case(job, network));
  // Each island sends the ring's whole stream once, whichever of its NICs the channels use.
  const double islands = group.size() > 1 ? static_cast<double>(group.size()) : 0;
  outcome.bytes_per_nic =
      Bytes{std::llround(traffic::bus_factor(outcome.ranks) * outcome.size.real() * islands /
                         static_cast<double>(outcome.ranks))};
  for (const sim::StepTimes& step : job.steps()) {
    if (step.finish == kNotReached) break;
    outcome.collective_times.push_back(step.collective_finish - step.collective_start);
    outcome.step_times.push_back(step.finish - step.start);
  }
  return outcome;
}

}  // namespace

Run::Run(const Scenario& scenario) : scenario_{scenario}, networks_{build_networks(scenario)} {
  if (scenario.jobs.empty() && scenario.flows.empty()) {
    scenario.blame("", {""}, "there is no traffic to run; give jobs or flows");
  }
  for (std::size_t i = 0; i < networks_.size(); ++i) {
    check_buffers(scenario, scenario.networks[i], networks_[i]);
    workloads_.push_back(place_workload(scenario, scenario.networks[i], networks_[i].fabric));
    failures_.push_back(find_failures(scenario, scenario.networks[i], networks_[i]));
  }
}

Outcome Run::execute(sim::Engine engine, std::function<void(Time, double)> on_progress) && {
  std::vector<sim::Subnet> subnets;
  std::string no_route;
  for (std::size_t i = 0; i < networks_.size(); ++i) {
    const topology::Fabric& fabric = networks_[i].fabric;
    const NetworkSpec& spec = scenario_.networks[i];
    const topology::RouteMap routes{fabric, {.detours = spec.model.detours}};
    sim::Subnet& subnet =
        subnets.emplace_back(fabric.network, networks_[i].model, workloads_[i].all());
    subnet.network.routes = routes.routes();
    topology::PlanOptions options = spec.plan;
    options.pinned = spec.model.balancer.name() == sim::Pinned::kName;
    options.seed = scenario_.run.seed;
    try {
      subnet.plan = topology::plan_traffic(fabric, routes, subnet.jobs, options);
      subnet.faults = topology::plan_faults(fabric, subnet.plan, failures_[i], spec.convergence,
                                            spec.model.detours);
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

  sim::RunOptions options{.engine = engine,
                          .seed = scenario_.run.seed,
                          .series_cells = scenario_.run.series_cells,
                          .on_progress = std::move(on_progress)};
  options.time_limit = scenario_.run.time_limit.value_or(options.time_limit);
  sim::Results results = sim::simulate(subnets, options);
  if (no_route.empty()) {
    order_as_scenario(results);
  } else {
    results.failure = no_route;
  }
  return {.results = std::move(results), .jobs = describe_jobs()};
}

std::vector<JobOutcome> Run::describe_jobs() const {
  std::vector<JobOutcome> jobs(scenario_.jobs.size());
  for (std::size_t i = 0; i < networks_.size(); ++i) {
    for (std::size_t job = 0; job < workloads_[i].jobs.size(); ++job) {
      jobs[workloads_[i].job_positions[job]] = describe(*workloads_[i].jobs[job], networks_[i]);
    }
  }
  return jobs;
}

// The simulator lists flows network by network.
void Run::order_as_scenario(sim::Results& results) const {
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
