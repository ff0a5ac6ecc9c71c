#include "scenarios/run.h"

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "sim/format.h"
#include "sim/input_error.h"
#include "tools/analysis/preview_summary.h"
#include "tools/analysis/run_summary.h"
#include "tools/analysis/statistics.h"
#include "tools/commands/command.h"
#include "tools/store/atomic_file.h"
#include "tools/store/result_file.h"
#include "tools/terminal/progress_bar.h"

namespace fabricsim::tools {
namespace {

scenarios::ProgressReport report_to(ProgressBar& bar, const std::string& suffix) {
  if (!bar.visible()) return {};
  return [&bar, suffix](Time now, double share) {
    bar.update(share, readable(now) + " simulated" + suffix);
  };
}

// Networks share nothing, so a job that has its network to itself needs no second run.
scenarios::Outcome execute(const scenarios::Scenario& scenario, std::unique_ptr<scenarios::Run> run,
                           sim::Execution execution, bool also_alone) {
  ProgressBar bar;
  std::vector<bool> shares(scenario.jobs.size());
  for (std::size_t job = 0; job < shares.size(); ++job) shares[job] = run->shares_network(job);
  scenarios::Outcome outcome = std::move(*run).execute(execution, report_to(bar, ""));
  run.reset();
  if (!also_alone || !outcome.results.completed() || shares.size() + scenario.flows.size() < 2) {
    return outcome;
  }
  for (std::size_t job = 0; job < shares.size(); ++job) {
    const std::vector<Time> steps =
        shares[job] ? scenarios::Run{scenario}
                          .execute_alone(job, execution,
                                         report_to(bar, " of " + outcome.jobs[job].name + " alone"))
                          .felt_times()
                    : outcome.jobs[job].felt_times();
    const std::optional<Spread> spread = spread_of(steps);
    if (spread && steps.size() == outcome.jobs[job].felt_times().size()) {
      outcome.jobs[job].alone = spread->mean;
    }
  }
  return outcome;
}

Status dry_run(const scenarios::Scenario& scenario, const scenarios::Run& run, bool as_json) {
  const scenarios::Preview preview = run.preview();
  as_json ? print_json(preview_json(scenario, preview)) : print(preview_text(scenario, preview));
  for (const scenarios::JobSpec& job : scenario.jobs) {
    if (job.trace && !job.trace->incomplete.empty()) {
      spdlog::warn("a run will be refused: {}", job.trace->incomplete);
    }
  }
  if (preview.no_route.empty()) return Status::done;
  spdlog::error("the traffic cannot finish: {}", preview.no_route);
  return Status::traffic_stuck;
}

void check_output(const std::filesystem::path& output, const scenarios::Scenario& scenario) {
  std::vector<std::filesystem::path> inputs = scenario.input_files();
  inputs.emplace_back(*scenario.resolved.origin.source);
  for (const std::filesystem::path& input : inputs) {
    std::error_code missing;
    if (equivalent(output, input, missing)) {
      throw InputError{output.string() +
                       ": is an input of this run; name another file for the results"};
    }
  }
  check_writable(output);
}

}  // namespace

Status run_command(const Arguments& arguments) {
  CommandLine line{"run", "SCENARIO", "Simulate one scenario and print a summary."};
  line.option("output,o", "RUN.h5", "Also write every table to this HDF5 file.")
      .scenario_options()
      .engine_options()
      .flag("dry-run", "Check the scenario, show its traffic and estimate the run's time.")
      .flag("no-alone", "Do not run each job again by itself, to find what sharing costs it.")
      .flag("json", "Print the summary as JSON.");
  if (!line.parse(arguments)) return Status::done;

  const sim::Execution execution = line.execution();
  const scenarios::Scenario scenario = scenarios::read_scenario(line.scenario_document());
  auto run = std::make_unique<scenarios::Run>(scenario);
  log_notes(run->networks());
  line.has("output") ? check_output(line.text("output"), scenario) : run->forgo_causes();

  if (line.has("dry-run")) return dry_run(scenario, *run, line.has("json"));

  const scenarios::Outcome outcome =
      execute(scenario, std::move(run), execution, !line.has("no-alone"));
  if (line.has("output")) write_result_file(line.text("output"), scenario, outcome);
  if (line.has("json")) {
    print_json(summary_json(scenario, outcome));
  } else {
    print(summary_text(scenario, outcome));
  }
  if (outcome.results.completed()) return Status::done;
  spdlog::error("the traffic cannot finish: {}", outcome.results.failure);
  return Status::traffic_stuck;
}

}  // namespace fabricsim::tools
