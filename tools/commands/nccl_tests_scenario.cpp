#include "tools/commands/nccl_tests_scenario.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <boost/algorithm/string.hpp>

#include "scenarios/yaml/layers.h"
#include "sim/base/input_error.h"

namespace fabricsim::tools {
namespace {

using scenarios::Value;
using traffic::Collective;
using traffic::NcclLog;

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

// Returns the collectives that could have printed the log, as a scenario spells them.
std::vector<std::string> collective_names(const NcclLog& log) {
  std::vector<std::string> names;
  names.reserve(log.collectives.size());
  for (const Collective collective : log.collectives) {
    names.push_back(boost::to_lower_copy(std::string{name_of(collective)}));
  }
  return names;
}

void choose_collective(Value& document, const CommandLine& line,
                       const std::optional<NcclLog>& log) {
  if (line.has("collective")) {
    return set_job_key(document, "collective", line.text("collective"), "--collective");
  }
  if (!log || job_is_msccl(document)) return;
  const std::vector<std::string> names = collective_names(*log);
  if (names.size() > 1 && job_has(document, "collective")) return;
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
  if (log.groups == 1 || job_is_msccl(document)) return;
  if (log.groups != *log.ranks / *log.hosts || log.has_group_within_host) {
    throw InputError{
        fmt::format("{}: its {} groups are not one for each GPU position, which is the only split "
                    "that is simulated",
                    name, log.groups)};
  }
  fill_in("group", "same-rank");
}

}  // namespace

NcclLog chosen_log(const CommandLine& line) {
  const std::vector<NcclLog> logs = traffic::read_nccl_logs(line.text("log"));
  if (const auto number = line.optional("test", scenarios::integer(1, std::ssize(logs)))) {
    return logs[*number - 1];
  }
  if (logs.size() == 1) return logs.front();
  std::vector<const NcclLog*> matches;
  std::vector<std::string> choices;
  for (const NcclLog& log : logs) {
    const std::vector<std::string> names = collective_names(log);
    if (line.has("collective") &&
        std::ranges::count(names, boost::to_lower_copy(line.text("collective"))) > 0) {
      matches.push_back(&log);
    }
    choices.push_back(fmt::format("{} ({}, {} sizes)", choices.size() + 1, fmt::join(names, " or "),
                                  log.rows.size()));
  }
  if (matches.size() == 1) return *matches.front();
  choices.resize(std::min<std::size_t>(choices.size(), 20));
  throw InputError{fmt::format(
      "{}: holds {} tests; choose one with --collective, or with --test and its number: {}",
      line.text("log"), logs.size(), fmt::join(choices, ", "))};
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

Value with_size(Value document, Bytes size) {
  set_job_key(document, "size", fmt::format("{}B", size.count()), "nccl-tests");
  return document;
}

void check_log_matches(const NcclLog& log, const std::string& name, Collective collective,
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

}  // namespace fabricsim::tools
