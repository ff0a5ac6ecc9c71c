// The command `nccl-tests`.
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/run/execute.h"
#include "scenarios/schema/keys.h"
#include "sim/base/input_error.h"
#include "tools/commands/command.h"
#include "tools/commands/nccl_tests_scenario.h"
#include "tools/store/atomic_file.h"
#include "tools/store/file_kinds.h"
#include "tools/study/server_fit.h"
#include "tools/summary/nccl_table.h"
#include "traffic/traces/nccl_log.h"

namespace fabricsim::tools {
namespace {

using scenarios::Value;
using traffic::Collective;
using traffic::NcclLog;

// nccl-tests' own "128M" counts in powers of two.
scenarios::ValueParser<Bytes> test_size() {
  const scenarios::ValueParser<Bytes> usual = scenarios::size(1_B, traffic::kLargestMessage);
  return {usual.description, [=](Value value) {
            const char last =
                static_cast<char>(std::toupper(static_cast<unsigned char>(value.text.back())));
            if (last == 'K' || last == 'M' || last == 'G') {
              value.text.replace(value.text.size() - 1, 1, {last, 'i', 'B'});
            }
            if (last >= '0' && last <= '9') value.text += 'B';
            return usual.read(value);
          }};
}

struct TestSize {
  Bytes size;
  std::optional<Time> measured{};
  bool is_fitted = false;
};

std::vector<TestSize> sizes_to_run(const CommandLine& line, const std::optional<NcclLog>& log,
                                   Collective collective, std::int64_t ranks) {
  const Bytes least = line.optional("minbytes", test_size()).value_or(log ? 1_B : 8_B);
  const Bytes most = line.optional("maxbytes", test_size())
                         .value_or(log ? traffic::kLargestMessage : std::max(least, 128_MiB));
  const std::int64_t factor = line.optional("stepfactor", scenarios::integer(2, 1024)).value_or(2);
  std::vector<TestSize> sizes;
  if (log) {
    for (const auto& [size, microseconds] : log->rows) {
      if (size >= least && size <= most) {
        sizes.push_back(
            {.size = size, .measured = Time{std::max(1LL, std::llround(microseconds * 1e6))}});
      }
    }
  } else {
    // As nccl-tests rounds: to whole floats, and each rank's part to 16 bytes.
    const std::int64_t unit = has_parts(collective) ? 16 * ranks : 4;
    for (Bytes size = least; size <= most; size = size * factor) {
      if (size.count() >= unit) sizes.push_back({.size = size / unit * unit, .measured = {}});
    }
  }
  if (sizes.empty()) {
    throw InputError{"nccl-tests: there is no size to run between --minbytes and --maxbytes"};
  }
  return sizes;
}

struct TrafficUnfinished : std::runtime_error {
  using std::runtime_error::runtime_error;
};

SizeResult simulate(const Value& document, const TestSize& test, const sim::Execution& execution) {
  scenarios::Plan plan = make_plan(scenarios::read_scenario(with_size(document, test.size)));
  plan.records_causes = false;
  const scenarios::Outcome outcome = execute(plan, {execution});
  const scenarios::JobOutcome& done = outcome.jobs.front();
  if (!outcome.results.completed() || !done.collective) {
    throw TrafficUnfinished{fmt::format("at {} B, the traffic cannot finish: {}", test.size.count(),
                                        outcome.results.failure)};
  }
  return {.collective = *done.collective,
          .time = done.collective_times.front(),
          .measured = test.measured,
          .sampling_error = done.error};
}

// Prints each row as soon as it is known, unless the command is to print JSON.
std::vector<SizeResult> run_sizes(const CommandLine& line, const Value& document,
                                  const scenarios::JobOutcome& job,
                                  std::span<const TestSize> sizes) {
  const auto show = [&](const std::string& text) {
    if (!line.has("json")) print(text);
  };
  show(nccl_table_head(job, line.has("log")));
  std::vector<SizeResult> results;
  for (const TestSize& test : sizes) {
    results.push_back(simulate(document, test, line.execution()));
    results.back().is_fitted = test.is_fitted;
    show(nccl_table_row(results.back(), job.ranks));
  }
  show(nccl_table_foot(results));
  return results;
}

void fit_profile(const CommandLine& line, const Value& document, const scenarios::JobOutcome& job,
                 std::vector<TestSize> sizes) {
  const std::string file = line.text("fit");
  check_replaceable(file, FileKind::fitted_profile);
  std::vector<Measurement> all;
  all.reserve(sizes.size());
  for (const TestSize& test : sizes) all.push_back({test.size, test.measured.value_or(Time{})});
  const std::vector<Measurement> fitted = choose_sizes_to_fit(all, line.text("log"));
  spdlog::info("fitting {} of the {} sizes, in some tens of runs of each", fitted.size(),
               all.size());

  const sim::Execution execution = line.execution();
  FitReport report{.fit = fit_server(with_size(document, 1_MiB), fitted,
                                     [&](const Value& trial, Bytes size) {
                                       return simulate(trial, {.size = size}, execution).time;
                                     }),
                   .file = file};
  for (TestSize& test : sizes) {
    test.is_fitted = std::ranges::count(fitted, test.size, &Measurement::size) > 0;
    if (!test.is_fitted) report.unfitted_before.push_back(simulate(document, test, execution));
  }
  const std::vector<SizeResult> results = run_sizes(line, report.fit.document, job, sizes);
  // Only now, since the file may be the profile that the scenario names.
  write_atomically(file, fmt::format("{}\n{}\n", kFittedProfileTitle, to_yaml(report.fit.profile)));
  if (!line.has("json")) return print(fit_text(report, results));
  nlohmann::ordered_json json = nccl_table_json(results, job.ranks);
  json["fit"] = fit_json(report, results);
  print_json(json);
}

void run_tests(const CommandLine& line) {
  const std::optional<NcclLog> log =
      line.has("log") ? std::optional{chosen_log(line)} : std::nullopt;
  const Value document = test_document(line, log);
  const scenarios::Plan sample = make_plan(scenarios::read_scenario(with_size(document, 1024_MiB)));
  for (const std::string& note : sample.notes()) {
    // Other sizes take other protocols.
    if (note.find("takes the protocol") == std::string::npos) spdlog::warn("{}", note);
  }
  const scenarios::JobOutcome job = preview(sample).jobs.front();
  const Collective collective =
      job.collective.value_or(scenarios::JobOutcome::Collective{}).call.request.collective;
  if (log) check_log_matches(*log, line.text("log"), collective, job);
  const std::vector<TestSize> sizes = sizes_to_run(line, log, collective, job.ranks);
  if (line.has("fit")) return fit_profile(line, document, job, sizes);
  const std::vector<SizeResult> results = run_sizes(line, document, job, sizes);
  if (line.has("json")) print_json(nccl_table_json(results, job.ranks));
}

}  // namespace

Status nccl_tests_command(const Arguments& arguments) {
  CommandLine line{
      "nccl-tests", "SCENARIO",
      "Sweep a collective over sizes on the scenario's fabric, and print the table of "
      "nccl-tests.\nIt runs on the servers of the scenario's first job, or else on all."};
  line.option("collective", "NAME",
              "allreduce (default), allgather, reducescatter, alltoall, broadcast, sendrecv, "
              "reduce, gather or scatter.")
      .option("algorithm", "NAME", "As a job's key. Default: the job's, or else auto.")
      .option("protocol", "NAME", "As a job's key.")
      .option("minbytes,b", "SIZE", "Such as 8, 64K or 1MiB. Default: 8.")
      .option("maxbytes,e", "SIZE", "Default: 128M.")
      .option("stepfactor,f", "N", "Between sizes. Default: 2.")
      .option("log", "FILE",
              "The output or JSON of a real run: simulate its sizes, and show both with the error.")
      .option("test", "N",
              "With --log: which of the file's tests, from 1, if --collective does not tell.")
      .option("fit", "FILE",
              "With --log: calibrate the server's profile to that run, and write it here.")
      .scenario_options()
      .engine_options()
      .flag("json", "Print the table as JSON.");
  if (!line.parse(arguments)) return Status::done;

  if (line.has("test") && !line.has("log")) {
    line.refuse("--test needs --log, the file that holds the tests");
  }
  if (line.has("fit") && !line.has("log")) line.refuse("--fit needs --log, the run to fit to");
  if (line.has("fit") && !boost::iends_with(line.text("fit"), ".yaml") &&
      !boost::iends_with(line.text("fit"), ".yml")) {
    line.refuse("--fit writes a profile, whose name must end in .yaml");
  }
  try {
    run_tests(line);
  } catch (const TrafficUnfinished& failure) {
    spdlog::error("{}", failure.what());
    return Status::traffic_unfinished;
  }
  return Status::done;
}

}  // namespace fabricsim::tools
