#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "sim/base/format.h"
#include "sim/base/input_error.h"
#include "sim/base/text_file.h"
#include "tools/commands/spread.h"
#include "tools/commands/study_options.h"
#include "tools/commands/sweep_slurm.h"
#include "tools/ranks/launch.h"
#include "tools/study/study_file.h"
#include "tools/summary/comparison_formats.h"
#include "tools/summary/preview_summary.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

using scenarios::SweepPlan;

SweepPlan read_plan(const CommandLine& line) {
  std::vector<scenarios::Override> vary;
  std::ranges::transform(line.all("vary"), std::back_inserter(vary), scenarios::parse_vary_option);
  std::vector<scenarios::Value> together;
  for (const std::string& keys : line.all("together")) {
    together.push_back(
        parse_yaml("[" + keys + "]", scenarios::Origin::of("--together", scenarios::kVaryLayer)));
  }
  return {line.scenario_document(), vary, read_seeds(line), together};
}

// Parses a list of run numbers, such as "7" or "0-3,9".
scenarios::ValueParser<std::vector<std::size_t>> run_numbers(const SweepPlan& plan) {
  const scenarios::ValueParser<std::int64_t> number =
      scenarios::integer(0, static_cast<std::int64_t>(plan.runs()) - 1);
  return {number.description, [=](const scenarios::Value& value) {
            std::vector<std::string> ranges;
            boost::split(ranges, value.text, boost::is_any_of(","));
            std::set<std::size_t> runs;
            for (const std::string& range : ranges) {
              const std::size_t dash = range.find('-', 1);
              const std::int64_t first =
                  number.read(scenarios::Value::scalar(range.substr(0, dash), {}));
              const std::int64_t last =
                  dash == std::string::npos
                      ? first
                      : number.read(scenarios::Value::scalar(range.substr(dash + 1), {}));
              if (last < first) {
                throw scenarios::BadValue{excerpt(range) + " ends before it begins"};
              }
              for (std::int64_t run = first; run <= last; ++run) runs.insert(run);
            }
            return std::vector(runs.begin(), runs.end());
          }};
}

// Throws InputError, before anything runs, if --baseline matches no point of the plan.
void check_baseline(const SweepPlan& plan, const ComparisonOptions& options) {
  Study grid{.keys = plan.keys(), .points = {}};
  for (std::size_t point = 0; options.baseline && point < plan.points(); ++point) {
    grid.points.push_back({.values = plan.values(point), .runs = {}});
  }
  find_baselines(grid, options.baseline);
}

Status list_points(const Batch& batch, bool as_json) {
  const SweepPlan& plan = batch.plan();
  Rows rows{plan.keys()};
  rows.back().insert(rows.back().end(), {"index", "stored", "each run takes", "memory"});
  nlohmann::ordered_json points = nlohmann::ordered_json::array();
  std::size_t stored = 0;
  double seconds = 0;
  double memory = 0;
  Status status = Status::done;
  for (std::size_t point = 0; point < plan.points(); ++point) {
    const PointPreview& facts = batch.facts(point);
    const std::vector<std::string> values = plan.values(point);
    const std::size_t first = point * plan.seeds();
    std::size_t present = 0;
    for (std::size_t run = first; run < first + plan.seeds(); ++run) {
      present += batch.has_file(run) ? 1 : 0;
    }
    stored += present;
    seconds += facts.cpu_seconds * static_cast<double>(plan.seeds() - present);
    memory = std::max(memory, facts.memory_bytes);
    rows.push_back(values);
    rows.back().insert(rows.back().end(),
                       {plan.seeds() > 1 ? fmt::format("{}-{}", first, first + plan.seeds() - 1)
                                         : std::to_string(first),
                        fmt::format("{}/{}", present, plan.seeds()),
                        rough_duration(facts.cpu_seconds), rough_memory(facts.memory_bytes)});
    points.push_back({{"values", values_json(plan.keys(), values)},
                      {"runs", plan.seeds()},
                      {"runs_reused", present},
                      {"first_index", first},
                      {"estimated_seconds", facts.cpu_seconds},
                      {"estimated_memory_bytes", facts.memory_bytes}});
    if (facts.no_route.empty()) continue;
    spdlog::error("the point [{}] cannot finish: {}", fmt::join(values, ", "), facts.no_route);
    status = Status::traffic_unfinished;
  }
  if (as_json) {
    print_json({{"runs_total", plan.runs()},
                {"runs_reused", stored},
                {"estimated_seconds", seconds},
                {"estimated_memory_bytes", memory},
                {"points", points}});
  } else {
    print(text_table(rows) + fmt::format("\nNothing was simulated. {} of {} runs are missing. On "
                                         "one core they take {}, and up to {} each.\n",
                                         plan.runs() - stored, plan.runs(), rough_duration(seconds),
                                         rough_memory(memory)));
    announce_if_long(batch, batch.all_runs());
  }
  return status;
}

void print_status(Batch& batch, bool as_json) {
  batch.collect(batch.all_runs());
  std::size_t completed = 0;
  for (const Point& point : batch.study().points) {
    completed += std::ranges::count(point.runs, "", &RunMetrics::failure);
  }
  const std::size_t failed = batch.reused() - completed;
  const std::size_t missing = batch.plan().runs() - batch.reused();
  const std::vector<std::string> queue = slurm_queue(slurm_folder(batch));
  if (as_json) {
    return print_json({{"runs_total", batch.plan().runs()},
                       {"runs_completed", completed},
                       {"runs_failed", failed},
                       {"runs_missing", missing},
                       {"slurm_jobs", queue}});
  }
  print(fmt::format("Of {}, {} have completed, {} could not finish, and {} are missing.\n",
                    counted(static_cast<std::int64_t>(batch.plan().runs()), "run"), completed,
                    failed, missing));
  if (!queue.empty()) print(fmt::format("In Slurm: {}\n", fmt::join(queue, ", ")));
  if (queue.empty() && missing > 0) {
    print(
        "No Slurm job is at work on them. Without --status, this command runs or submits them.\n");
  }
}

CommandLine sweep_options() {
  CommandLine line{"sweep", "SCENARIO",
                   "Run a grid of scenarios over several seeds, merge them into DIR/study.h5, and "
                   "compare the points."};
  line.repeatable("vary", "KEY=A,B",
                  "Values for a key, beside or in place of the file's sweep.vary.")
      .repeatable(
          "together", "KEY,KEY",
          "These varied keys take their first values together, then their second, and so on.");
  add_batch_options(line);
  add_comparison_options(line);
  add_format_options(line);
  line.flag("dry-run", "Check and list the points, with an estimate of time and memory.")
      .option("index", "N", "Only these runs, such as 7 or 0-3,9, and no merge: for a scheduler.")
      .flag("merge", "Run nothing: merge and compare what is stored.")
      .flag("status", "Run nothing: say how many runs are stored, and what Slurm is doing.")
      .option("copy", "FILE", "Read SCENARIO's text from this copy of it.");
  add_slurm_options(line);
  return line;
}

void check_one_action(const CommandLine& line) {
  std::vector<std::string> actions;
  for (const std::string action : {"index", "merge", "status", "dry-run"}) {
    if (line.has(action)) actions.push_back(action);
  }
  if (line.has("slurm") && (line.has("index") || line.has("merge"))) actions.emplace_back("slurm");
  if (actions.size() > 1) {
    line.refuse(fmt::format("--{} and --{} do not go together", actions[0], actions[1]));
  }
}

// Does one run of the sweep on all ranks that were started.
Status run_on_ranks(const CommandLine& line) {
  const auto run_of = [&](const SweepPlan& plan) {
    const std::vector<std::size_t> runs = line.required("index", run_numbers(plan));
    if (runs.size() > 1) line.refuse("with --nodes, --index takes one run");
    return runs.front();
  };
  const auto lead = [&](sim::Ranks* ranks) {
    if (ranks == nullptr) {
      line.refuse("--nodes with --index needs ranks: start it with mpirun, or srun --mpi=pmix");
    }
    check_for_ranks(line);
    const SweepPlan plan = read_plan(line);
    const std::vector runs{run_of(plan)};
    Batch batch = make_batch(plan, line);
    batch.spread_over(*ranks);
    check_points(batch, runs, line);
    batch.make_folder();
    batch.complete(runs);
    return report_failures(batch.study());
  };
  return spread_over_ranks(lead, [&] {
    const SweepPlan plan = read_plan(line);
    const std::size_t run = run_of(plan);
    return std::pair{make_plan(plan.scenario(run / plan.seeds(), run % plan.seeds())),
                     line.execution()};
  });
}

}  // namespace

Status sweep_command(const Arguments& arguments) {
  CommandLine line = sweep_options();
  try {
    if (!line.parse(arguments)) return Status::done;
    check_one_action(line);
  } catch (const InputError&) {
    // Of the ranks of one run, the first says what is wrong.
    if (launch_of_this_process().rank > 0 && std::ranges::count(arguments, "--nodes") > 0) {
      return Status::done;
    }
    throw;
  }
  if (line.has("nodes") && line.has("index")) return run_on_ranks(line);
  const ComparisonOptions options = read_comparison_options(line);
  const Format format = read_format(line);
  const SlurmRequest request = read_slurm_request(line);
  const SweepPlan plan = read_plan(line);
  Batch batch = make_batch(plan, line);
  const std::vector<std::size_t> runs =
      line.has("index") ? line.required("index", run_numbers(plan)) : batch.all_runs();
  if (!line.has("index")) check_baseline(plan, options);
  const bool only_lists_points = line.has("dry-run") && !line.has("slurm");
  check_points(batch, runs, line);

  if (only_lists_points) return list_points(batch, format == Format::json);
  if (line.has("status")) {
    print_status(batch, format == Format::json);
    return Status::done;
  }
  if (!line.has("merge")) announce_if_long(batch, runs);
  if (line.has("slurm")) {
    batch.collect(runs);
    if (run_with_slurm(batch, request, line, format == Format::json)) return Status::done;
  } else {
    batch.make_folder();
    line.has("merge") ? batch.collect(runs) : batch.complete(runs);
  }
  const std::size_t reused = batch.reused();
  if (line.has("slurm")) batch.collect(batch.missing());
  const Study study = batch.study();
  const Status status = report_failures(study);
  if (line.has("index")) return status;
  write_study(batch.folder(), study, options.job);
  print_comparison(compare(study, options), format, reused);
  return status;
}

}  // namespace fabricsim::tools
