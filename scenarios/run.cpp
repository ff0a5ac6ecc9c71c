#include "scenarios/run.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "scenarios/memory_limit.h"
#include "scenarios/model_settings.h"
#include "topology/census.h"
#include "topology/routing.h"

namespace fabricsim::scenarios {
namespace {

// Holds a job's connections, so that the others keep their paths, and sends nothing.
class MutedJob final : public sim::Job {
 public:
  explicit MutedJob(const sim::Job& job) : job_{job} {}

  [[nodiscard]] const std::string& name() const override { return job_.name(); }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return {}; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return job_.connections();
  }
  [[nodiscard]] double total_bytes() const override { return 0; }
  void on_start(sim::Host& /*host*/) override {}
  void on_signal(sim::Host& /*host*/, const sim::Signal& /*signal*/) override {}
  [[nodiscard]] bool finished() const override { return true; }

 private:
  const sim::Job& job_;
};

Hardware hardware_of(std::span<const BuiltNetwork> networks) {
  Hardware hardware;
  for (const BuiltNetwork& network : networks) {
    hardware.transceivers += topology::count_transceivers(network.fabric);
    for (const sim::Node& node : network.fabric.network.switches()) {
      ++hardware.switches;
      for (const sim::Link& link : node.ports) {
        hardware.switch_mbps += link.rate.count() / 1'000'000;
      }
      hardware.switch_ports += std::ssize(node.ports);
      hardware.buffer_bytes += network.model.switches.buffer.count();
    }
  }
  return hardware;
}

}  // namespace

Run::Run(const Scenario& scenario)
    : scenario_{scenario},
      networks_{build_networks(scenario)},
      links_{sort_links(networks_)},
      records_causes_{scenario.run.record_causes} {
  if (scenario.jobs.empty() && scenario.flows.empty()) {
    scenario.blame("", {""}, "there is no traffic to run; give jobs or flows");
  }
  for (std::size_t i = 0; i < networks_.size(); ++i) {
    check_buffers(scenario, scenario.networks[i], networks_[i]);
    workloads_.push_back(place_workload(scenario, scenario.networks[i], networks_[i]));
    failures_.push_back(find_failures(scenario, scenario.networks[i], networks_[i]));
  }
}

void Run::check_complete() const {
  for (std::size_t job = 0; job < scenario_.jobs.size(); ++job) {
    const auto& trace = scenario_.jobs[job].trace;
    if (trace && !trace->incomplete.empty()) {
      scenario_.blame_job(job, "file", trace->incomplete);
    }
  }
}

Run::Planned Run::plan() const {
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

  return {.subnets = std::move(subnets), .no_route = no_route};
}

Preview Run::preview() const {
  const Planned planned = plan();
  Preview preview{estimate(scenario_, planned.subnets, workloads_), describe_jobs(nullptr),
                  planned.no_route};
  preview.cpu_seconds *= share_of_steps_simulated(planned.subnets);
  return preview;
}

sim::Results Run::simulate(std::span<const sim::Subnet> subnets, sim::Execution execution,
                           ProgressReport on_progress) const {
  require_memory(estimate(scenario_, subnets, workloads_).least_memory_bytes);
  sim::RunOptions options{.execution = execution,
                          .seed = scenario_.run.seed,
                          .series_cells = scenario_.run.series_cells,
                          .explains = records_causes_,
                          .port_kinds = links_.of_port,
                          .on_progress = std::move(on_progress)};
  options.time_limit = scenario_.run.time_limit.value_or(options.time_limit);
  return sim::simulate(subnets, options);
}

Outcome Run::execute(sim::Execution execution, ProgressReport on_progress) && {
  check_complete();
  const auto [subnets, no_route] = plan();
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
  Outcome outcome{
      .results = simulate(subnets, execution, std::move(on_progress)), .jobs = {}, .loads = {}};
  if (no_route.empty()) {
    order_as_scenario(outcome.results);
  } else {
    outcome.results.failure = no_route;
  }
  outcome.hardware = hardware_of(networks_);
  for (const BuiltNetwork& network : networks_) {
    for (const topology::Device& device : network.fabric.devices) {
      outcome.tiers.push_back(device.tier);
    }
  }
  outcome.jobs = describe_jobs(&outcome.results);
  outcome.loads = measure_loads(scenario_, links_, jobs_on, outcome.results);
  outcome.links = std::move(links_);
  return outcome;
}

bool Run::shares_network(std::size_t job) const {
  return std::ranges::any_of(workloads_, [&](const Workload& workload) {
    return std::ranges::count(workload.jobs, job, &PlacedJob::position) > 0 &&
           workload.all().size() > 1;
  });
}

JobOutcome Run::execute_alone(std::size_t job, sim::Execution execution,
                              ProgressReport on_progress) && {
  forgo_causes();
  Planned planned = plan();
  std::deque<MutedJob> muted;
  for (sim::Subnet& subnet : planned.subnets) {
    for (sim::Job*& each : subnet.jobs) {
      if (each->name() != scenario_.jobs[job].name) each = &muted.emplace_back(*each);
    }
  }
  const sim::Results results = simulate(planned.subnets, execution, std::move(on_progress));
  return describe_jobs(&results)[job];
}

std::vector<JobOutcome> Run::describe_jobs(const sim::Results* results) const {
  std::vector<JobOutcome> jobs(scenario_.jobs.size());
  for (const Workload& workload : workloads_) {
    for (const PlacedJob& job : workload.jobs) {
      jobs[job.position] = describe_job(scenario_.jobs[job.position], job);
      if (results != nullptr) add_times(job, *results, jobs[job.position]);
    }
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
