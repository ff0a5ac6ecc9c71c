#include "fabricsim/fabricsim.h"

#include "scenarios/run/alone.h"
#include "scenarios/run/tables.h"
#include "scenarios/yaml/layers.h"
#include "sim/base/input_error.h"
#include "topology/checks/census.h"

namespace fabricsim {
namespace {

// Returns use(scenario), with the public exception for bad input.
auto with_scenario(const std::filesystem::path& file, const std::vector<std::string>& assignments,
                   const auto& use) {
  using namespace scenarios;
  try {
    Value document =
        file.empty() ? parse_yaml("{}", Origin::of("scenario", kFileLayer)) : read_yaml_file(file);
    for (const std::string& assignment : assignments) apply(document, parse_set_option(assignment));
    return use(read_scenario(std::move(document)));
  } catch (const InputError& error) {
    throw BadScenario{error.what()};
  }
}

std::vector<std::int64_t> picoseconds_of(const std::vector<Time>& times) {
  std::vector<std::int64_t> counts(times.size());
  std::ranges::transform(times, counts.begin(), &Time::count);
  return counts;
}

void copy_outcome(const scenarios::Outcome& outcome, Result& result) {
  const sim::Results& results = outcome.results;
  result.completed = results.completed();
  result.failure = results.failure;
  result.digest = digest(results);
  result.end_ps = results.end.count();
  result.data_packet_hops = results.totals.data_packet_hops;
  result.bytes_sent = results.totals.sent.count();
  result.bytes_delivered = results.totals.delivered.count();
  result.spine_bytes = results.totals.through_spines.count();
  result.drops = results.totals.drops;
  result.pfc_pauses = results.totals.pfc_pauses;
  for (const scenarios::JobOutcome& job : outcome.jobs) {
    result.jobs.push_back({.name = job.name,
                           .collective_ps = picoseconds_of(job.collective_times),
                           .step_ps = picoseconds_of(job.step_times),
                           .error = job.error.value_or(0)});
  }
  for (const sim::FlowRecord& flow : results.flows) {
    result.flows.push_back({.job = results.job_names[flow.job],
                            .src = flow.source,
                            .dst = flow.destination,
                            .bytes = flow.bytes.count(),
                            .switch_hops = flow.switch_hops,
                            .start_ps = flow.start.count(),
                            .finish_ps = flow.finish.count()});
  }
  for (const sim::PortRecord& port : results.ports) {
    result.ports.push_back({.node = results.node_names[port.node],
                            .port = port.port,
                            .peer = results.node_names[port.peer],
                            .tx_bytes = port.counters.tx_bytes.count(),
                            .pauses_sent = port.counters.pauses_sent,
                            .paused_ps = port.counters.paused.count(),
                            .peak_queue_bytes = port.counters.peak_queue.count(),
                            .drops = port.counters.drops});
  }
}

Attributes by_name(const std::vector<scenarios::Attribute>& attributes) {
  Attributes named;
  for (const auto& [name, value] : attributes) named[name] = value;
  return named;
}

Result run_scenario(scenarios::Scenario scenario, unsigned threads, bool also_alone) {
  const scenarios::Plan plan = make_plan(std::move(scenario));
  const scenarios::RunControls controls{.execution = {sim::Engine::windows, threads}};
  scenarios::Outcome outcome = execute(plan, controls);
  if (also_alone && outcome.results.completed()) measure_alone(plan, outcome, controls);
  Result result;
  result.notes = plan.notes();
  copy_outcome(outcome, result);
  scenarios::Tables tables = tables_of(outcome);
  result.attributes = by_name(tables.attributes);
  for (auto& [name, columns, attributes] : tables.tables) {
    ResultTable& table = result.tables[name];
    table.attributes = by_name(attributes);
    for (Column& column : columns) {
      table.columns.push_back({column.name, column.units, std::move(column.cells)});
    }
  }
  return result;
}

}  // namespace

std::string version() { return FABRICSIM_VERSION; }

Simulation::Simulation(std::filesystem::path scenario_file) : file_{std::move(scenario_file)} {}

Simulation& Simulation::set(const std::string& key, const std::string& value) {
  assignments_.push_back(key + "=" + value);
  return *this;
}

FabricCounts Simulation::count_fabric() const {
  return with_scenario(file_, assignments_, [](const scenarios::Scenario& scenario) {
    const topology::Fabric fabric = build_networks(scenario).front().fabric;
    const topology::Census census = take_census(fabric, topology::RouteMap{fabric});
    return FabricCounts{.servers = census.servers,
                        .gpus = census.gpus,
                        .leaves = census.leaves.switches,
                        .spines = census.spines.switches,
                        .super_spines = census.super_spines.switches,
                        .nic_links = census.nic_links,
                        .leaf_spine_links = census.spines.downlinks};
  });
}

Result Simulation::run(unsigned threads) const {
  return with_scenario(file_, assignments_, [&](scenarios::Scenario scenario) {
    return run_scenario(std::move(scenario), threads, false);
  });
}

Result Simulation::run_also_alone(unsigned threads) const {
  return with_scenario(file_, assignments_, [&](scenarios::Scenario scenario) {
    return run_scenario(std::move(scenario), threads, true);
  });
}

const TableColumn& ResultTable::at(const std::string& column) const {
  const auto found = std::ranges::find(columns, column, &TableColumn::name);
  if (found == columns.end()) throw std::out_of_range{"there is no column " + column};
  return *found;
}

}  // namespace fabricsim
