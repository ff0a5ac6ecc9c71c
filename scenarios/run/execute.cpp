#include "scenarios/run/execute.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scenarios/run/memory_limit.h"
#include "scenarios/run/simulation.h"
#include "scenarios/run/step_reuse.h"
#include "scenarios/sampling/budget.h"

namespace fabricsim::scenarios {
namespace {

std::vector<JobOutcome> describe_jobs(const Plan& plan) {
  std::vector<JobOutcome> jobs(plan.scenario->jobs.size());
  for (const PlacedJob& job : plan.jobs) jobs[job.position] = describe_job(plan.spec_of(job), job);
  return jobs;
}

Extras extras_of(const Plan& plan, bool also_alone) {
  return {.records_causes = plan.records_causes,
          .runs_jobs_alone = also_alone,
          .share_of_steps_simulated = share_of_steps_simulated(plan)};
}

void add_errors(const Plan& plan, const Simulation& simulation, Outcome& outcome) {
  outcome.sampling = simulation.sampling;
  if (!outcome.sampling) return;
  for (const PlacedJob& job : plan.jobs) {
    outcome.jobs[job.position].error = plan.no_route.empty() ? simulation.errors[job.in_run] : 0;
  }
  std::size_t first_job = 0;
  for (std::size_t network = 0; network < plan.subnets.size() && plan.no_route.empty(); ++network) {
    double& error = outcome.sampling->flows_error;
    if (plan.flows[network].job) error = std::max(error, simulation.errors[first_job]);
    first_job += plan.subnets[network].jobs.size();
  }
}

// The simulator lists flows network by network. This puts the scenario's own first, in its order.
void order_flows_as_scenario(const Plan& plan, sim::Results& results) {
  std::size_t plain_flows = 0;
  for (const PlainFlows& flows : plan.flows) plain_flows += flows.positions.size();
  if (plain_flows == 0) return;
  std::vector<sim::FlowRecord> ordered(plain_flows);
  auto record = results.flows.begin();
  std::size_t jobs_so_far = 0;
  for (std::size_t network = 0; network < plan.subnets.size(); ++network) {
    for (const std::size_t position : plan.flows[network].positions) ordered[position] = *record++;
    jobs_so_far += plan.subnets[network].jobs.size();
    while (record != results.flows.end() && record->job < jobs_so_far) ordered.push_back(*record++);
  }
  results.flows = std::move(ordered);
}

}  // namespace

sim::RunOptions RunControls::options_for(const Plan& plan, std::string stage) const {
  sim::RunOptions options;
  options.execution = execution;
  options.seed = plan.scenario->run.seed;
  options.time_limit = plan.scenario->run.time_limit.value_or(options.time_limit);
  options.interrupt = interrupt;
  if (on_progress) {
    options.on_progress = [report = on_progress, name = std::move(stage)](Time now, double share) {
      report(now, share, name);
    };
  }
  return options;
}

Outcome execute(const Plan& plan, const RunControls& controls) {
  check_runnable(plan);
  const std::size_t ranks = controls.ranks != nullptr ? controls.ranks->count() : 1;
  require_memory(estimate(plan).least_memory_bytes / static_cast<double>(ranks));
  if (std::optional<Outcome> outcome = reuse_steps(plan, controls)) return std::move(*outcome);
  return execute_every_step(plan, controls);
}

Outcome execute_every_step(const Plan& plan, const RunControls& controls) {
  Outcome outcome;
  outcome.scenario = plan.scenario;
  outcome.input_hash = plan.input_hash;
  outcome.links = sort_links(*plan.networks);
  outcome.hardware = plan.hardware;
  for (const BuiltNetwork& network : *plan.networks) {
    std::ranges::copy(network.idle_keys, std::back_inserter(outcome.idle_keys));
    for (const topology::Device& device : network.fabric.devices) {
      outcome.tiers.push_back(device.tier);
    }
  }

  sim::RunOptions options = controls.options_for(plan, "");

  options.series_cells = plan.scenario->run.series_cells;
  options.explains = plan.records_causes;
  options.sample_rows = plan.scenario->run.sample_rows;
  options.port_kinds = outcome.links.of_port;
  Simulation simulation = simulate_plan(plan, controls, std::move(options));
  outcome.results = std::move(simulation.results);

  outcome.jobs = describe_jobs(plan);
  if (plan.no_route.empty()) {
    for (std::size_t i = 0; i < plan.jobs.size(); ++i) {
      JobOutcome& job = outcome.jobs[plan.jobs[i].position];
      add_times(plan.jobs[i], outcome.results, job);
      job.warm_up = simulation.warm_ups[i];
    }
    order_flows_as_scenario(plan, outcome.results);
  } else {
    outcome.results.failure = plan.no_route;
  }
  add_errors(plan, simulation, outcome);
  outcome.link_changes = link_changes(plan, outcome.results.end);
  outcome.loads = measure_loads(plan, outcome.links, outcome.results, outcome.link_changes);
  return outcome;
}

ModeTimes mode_times(const Plan& plan, bool also_alone) {
  const Extras extras = extras_of(plan, also_alone);
  const double exact = estimate(plan, extras).cpu_seconds;
  const double runs = also_alone && plan.jobs.size() > 1 ? 2 : 1;
  const double each = extras.share_of_steps_simulated < 1
                          ? sampling::sampled_seconds(with_steps(plan, 1), exact / runs)
                          : sampling::sampled_seconds(plan, exact / runs);
  return {.exact = exact, .sampled = runs * each};
}

Preview preview(const Plan& plan, bool also_alone) {
  std::vector<std::vector<GroupCalls>> groups(plan.scenario->jobs.size());
  for (const PlacedJob& job : plan.jobs) groups[job.position] = group_calls(plan, job);
  Preview preview{estimate(plan, extras_of(plan, also_alone)),
                  describe_jobs(plan),
                  plan.no_route,
                  plan.hardware,
                  std::move(groups),
                  mode_times(plan, also_alone)};
  preview.cpu_seconds = preview.modes.of(plan.mode);
  return preview;
}

}  // namespace fabricsim::scenarios
