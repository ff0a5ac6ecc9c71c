#include "scenarios/run.h"

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "sim/format.h"
#include "sim/input_error.h"
#include "tools/analysis/run_summary.h"
#include "tools/commands/command.h"
#include "tools/store/atomic_file.h"
#include "tools/store/result_file.h"
#include "tools/terminal/progress_bar.h"

namespace fabricsim::tools {
namespace {

scenarios::Outcome execute_with_progress(scenarios::Run run, sim::Engine engine) {
  ProgressBar bar;
  if (!bar.visible()) return std::move(run).execute(engine);
  return std::move(run).execute(
      engine, [&](Time now, double share) { bar.update(share, readable(now) + " simulated"); });
}

void check_output(const std::filesystem::path& output, const scenarios::Scenario& scenario) {
  std::vector<std::string> inputs{*scenario.resolved.origin.source};
  for (const scenarios::NetworkSpec& network : scenario.networks) {
    std::ranges::copy(network.extras.files, std::back_inserter(inputs));
  }
  for (const std::string& input : inputs) {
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
      .flag("json", "Print the summary as JSON.");
  if (!line.parse(arguments)) return Status::done;

  const sim::Engine engine = line.engine();
  const scenarios::Scenario scenario = scenarios::read_scenario(line.scenario_document());
  scenarios::Run run{scenario};
  log_notes(run.networks());
  if (line.has("output")) check_output(line.text("output"), scenario);

  const scenarios::Outcome outcome = execute_with_progress(std::move(run), engine);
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
