// The command `nccl-tests`.
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "scenarios/run/execute.h"
#include "scenarios/schema/keys.h"
#include "scenarios/yaml/layers.h"
#include "sim/base/input_error.h"
#include "tools/commands/command.h"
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

void set_job_key(Value& document, const std::string& key, std::string text, std::string source) {
  apply(document,
        {.key = "jobs.0." + key,
         .value = Value::scalar(std::move(text),
                                scenarios::Origin::of(std::move(source), scenarios::kSetLayer))});
}

bool job_has(const Value& document, std::string_view key) {
  return document.find(scenarios::join_path("jobs.0", key)) != nullptr;
}

bool job_is_msccl(const Value& document) {
  if (job_has(document, "format")) {
    return boost::iequals(document.find("jobs.0.format")->text, "msccl");
  }
  return job_has(document, "file") &&
         traffic::guess_trace_format(document.find("jobs.0.file")->text) ==
             traffic::TraceFormat::msccl;
}

// Leaves one job of one step with no compute: a collective, where the scenario's first job stands.
void keep_one_collective(Value& document) {
  document.erase("flows");
  Value* const job = document.find("jobs.0");
  if (job == nullptr) return;
  document.find("jobs")->children.resize(1);
  for (const char* key : {"steps", "start", "compute", "jitter", "straggler"}) job->erase(key);
  if (job_is_msccl(document) ||
      !(job_has(document, "model") || job_has(document, "pattern") || job_has(document, "file"))) {
    return;
  }
  constexpr std::array kOfPlacement{"network",   "servers",    "gpus_per_server",
                                    "placement", "rank_order", "priority"};
  std::erase_if(job->children,
                [&](const Value& key) { return std::ranges::count(kOfPlacement, key.key) == 0; });
}

void choose_collective(Value& document, const CommandLine& line,
                       const std::optional<NcclLog>& log) {
  if (line.has("collective")) {
    return set_job_key(document, "collective", line.text("collective"), "--collective");
  }
  if (!log || job_is_msccl(document)) return;
  std::vector<std::string> names;
  for (const Collective collective : log->collectives) {
    names.push_back(boost::to_lower_copy(std::string{name_of(collective)}));
  }
  if (names.size() > 1) {
    throw InputError{
        fmt::format("{}: does not say which test it is; give --collective, with one of: {}",
                    line.text("log"), fmt::join(names, ", "))};
  }
  set_job_key(document, "collective", names.front(), line.text("log"));
}

// The scenario's own placement stands. If it has none, the log's is taken.
void place_as_in(const NcclLog& log, const std::string& name, Value& document) {
  if (!log.ranks || !log.hosts || *log.ranks % *log.hosts != 0) return;
  const auto fill_in = [&](const std::string& key, const std::string& text) {
    if (!job_has(document, key)) set_job_key(document, key, text, name);
  };
  if (!job_has(document, "placement") ||
      document.find("jobs.0.placement")->kind != Value::Kind::list) {
    fill_in("servers", std::to_string(*log.hosts));
  }
  fill_in("gpus_per_server", std::to_string(*log.ranks / *log.hosts));
  if (log.groups > 1 && !job_is_msccl(document)) fill_in("group", "same-rank");
}

void check_fit(const NcclLog& log, const std::string& name, Collective collective,
               const scenarios::JobOutcome& job) {
  if (std::ranges::count(log.collectives, collective) == 0) {
    const std::string tests =
        fmt::format("{}, and not {}", name_of(log.collectives.front()), name_of(collective));
    if (log.names_its_test) throw InputError{fmt::format("{}: is a run of {}", name, tests)};
    spdlog::warn("{}: its columns are those of {}", name, tests);
  }
  if (log.fits(collective, job.groups, job.ranks)) return;
  const std::string found = log.ranks && log.ranks != job.groups * job.ranks
                                ? fmt::format("it lists {} ranks", *log.ranks)
                                : fmt::format("its busbw is {:.4f} times its algbw, and not {:.4f}",
                                              log.bus_ratio, bus_factor(collective, job.ranks));
  throw InputError{
      fmt::format("{}: is no run of {} among the scenario's {} ranks{}: {}; set jobs.0.servers and "
                  "jobs.0.gpus_per_server, or --collective",
                  name, name_of(collective), job.ranks,
                  job.groups > 1 ? fmt::format(" in each of {} groups", job.groups) : "", found)};
}

struct TestSize {
  Bytes size;
  std::optional<Time> measured;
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

Value test_document(const CommandLine& line, const std::optional<NcclLog>& log) {
  Value document = line.scenario_document();
  keep_one_collective(document);
  choose_collective(document, line, log);
  for (const std::string key : {"algorithm", "protocol"}) {
    if (line.has(key)) set_job_key(document, key, line.text(key), "--" + key);
  }
  if (log) place_as_in(*log, line.text("log"), document);
  return document;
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
              "The output of a real run: simulate its sizes, and show both with the error.")
      .scenario_options()
      .engine_options()
      .flag("json", "Print the table as JSON.");
  if (!line.parse(arguments)) return Status::done;

  const sim::Execution execution = line.execution();
  const std::optional<NcclLog> log =
      line.has("log") ? std::optional{traffic::read_nccl_log(line.text("log"))} : std::nullopt;
  Value document = test_document(line, log);
  const auto scenario_for = [&](Bytes size) {
    set_job_key(document, "size", fmt::format("{}B", size.count()), "nccl-tests");
    return scenarios::read_scenario(document);
  };
  const scenarios::Plan sample = make_plan(scenario_for(1024_MiB));
  for (const std::string& note : sample.notes()) {
    // Other sizes take other protocols.
    if (note.find("takes the protocol") == std::string::npos) spdlog::warn("{}", note);
  }
  const scenarios::JobOutcome job = preview(sample).jobs.front();
  const Collective collective =
      job.collective.value_or(scenarios::JobOutcome::Collective{}).call.request.collective;
  if (log) check_fit(*log, line.text("log"), collective, job);
  const std::vector<TestSize> sizes = sizes_to_run(line, log, collective, job.ranks);

  const auto show = [&](const std::string& text) {
    if (!line.has("json")) print(text);
  };
  show(nccl_table_head(job, log.has_value()));
  std::vector<SizeResult> results;
  for (const auto& [size, measured] : sizes) {
    scenarios::Plan plan = make_plan(scenario_for(size));
    plan.records_causes = false;
    const scenarios::Outcome outcome = execute(plan, {execution});
    const scenarios::JobOutcome& done = outcome.jobs.front();
    if (!outcome.results.completed() || !done.collective) {
      spdlog::error("at {} B, the traffic cannot finish: {}", size.count(),
                    outcome.results.failure);
      return Status::traffic_unfinished;
    }
    results.push_back({.collective = *done.collective,
                       .time = done.collective_times.front(),
                       .measured = measured});
    show(nccl_table_row(results.back(), job.ranks));
  }
  show(nccl_table_foot(results));
  if (line.has("json")) print_json(nccl_table_json(results, job.ranks));
  return Status::done;
}

}  // namespace fabricsim::tools
