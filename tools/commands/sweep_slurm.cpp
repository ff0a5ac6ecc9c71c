#include "tools/commands/sweep_slurm.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "sim/base/format.h"
#include "sim/base/text_file.h"
#include "tools/ranks/world.h"
#include "tools/store/atomic_file.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

constexpr std::array kSlurmOptions{"partition", "account", "qos",         "nodes",
                                   "time",      "mem",     "array-limit", "wait"};

// Accepts only letters, digits and the characters in `others`.
scenarios::ValueParser<std::string> slurm_word(std::string_view others,
                                               const std::string& example) {
  return {example, [=](const scenarios::Value& value) {
            const auto is_allowed = [&](unsigned char letter) {
              return std::isalnum(letter) != 0 ||
                     others.find(static_cast<char>(letter)) != std::string_view::npos;
            };
            if (std::ranges::all_of(value.text, is_allowed)) return value.text;
            throw scenarios::BadValue{
                fmt::format("{} has a character that Slurm does not take there; expected {}",
                            excerpt(value.text), example)};
          }};
}

// Copies the scenario into `folder`, because tasks may start after the user has edited it.
std::filesystem::path copy_scenario(const std::filesystem::path& scenario,
                                    const std::filesystem::path& folder) {
  std::ostringstream text;
  text << std::ifstream{scenario, std::ios::binary}.rdbuf();
  std::filesystem::path copy =
      folder / fmt::format("scenario-{:016x}.yaml", std::hash<std::string>{}(text.str()));
  write_atomically(copy, text.str());
  return copy;
}

}  // namespace

void add_slurm_options(CommandLine& line) {
  line.flag("slurm",
            "Submit the missing runs as a job array, and a merge after it. With --dry-run, print "
            "the script. --jobs limits the tasks at a time.")
      .option("partition", "NAME", "For Slurm, as are the next seven.")
      .option("account", "NAME", "As sbatch takes it.")
      .option("qos", "NAME", "As sbatch takes it.")
      .option("nodes", "N", "Spread each run over this many nodes with MPI, each with --threads.")
      .option("time", "LIMIT", "Of one task, as sbatch takes it: 90, 1:30:00 or 2-00:00:00.")
      .option("mem", "SIZE", "Of one task on each node, as sbatch takes it: 500M or 4G.")
      .option("array-limit", "N", "The most tasks in the array. Default: the site's limit.")
      .flag("wait", "Return when the jobs have ended, with the comparison.");
}

SlurmRequest read_slurm_request(const CommandLine& line) {
  if (!line.has("slurm")) {
    for (const char* option : kSlurmOptions) {
      if (line.has(option)) line.refuse(fmt::format("--{} needs --slurm", option));
    }
    return {};
  }
  SlurmRequest request{
      .partition = line.optional("partition", slurm_word("_-.,+", "a name such as gpu-long")),
      .account = line.optional("account", slurm_word("_-.+@:/", "a name such as lab42")),
      .qos = line.optional("qos", slurm_word("_-.+", "a name such as high")),
      .time = line.optional("time", slurm_word("-:", "a limit such as 1:30:00")),
      .memory = line.optional("mem", slurm_word("", "a size such as 4G")),
      .max_running_tasks = line.optional("jobs", scenarios::integer(1, 4096)),
      .max_tasks = line.optional("array-limit", scenarios::integer(1, 4'000'001)).value_or(0),
      .nodes = line.optional("nodes", scenarios::integer(1, sim::Ranks::kMost)).value_or(1),
      .threads = line.threads(),
      .command = {std::filesystem::read_symlink("/proc/self/exe"), "sweep"}};
  if (request.nodes > 1 && !has_mpi()) {
    line.refuse("--nodes needs MPI, and this program was built without it");
  }
  if (request.nodes > 1 && line.execution().engine == sim::Engine::reference) {
    line.refuse("--engine reference does not go with --nodes");
  }
  for (const std::string option : {"set", "vary", "together"}) {
    for (const std::string& value : line.all(option)) {
      request.command.push_back(fmt::format("--{}={}", option, value));
    }
  }
  for (const std::string option :
       {"output", "seeds", "engine", "threads", "baseline", "job", "metric"}) {
    if (line.has(option)) {
      request.command.push_back(fmt::format("--{}={}", option, line.text(option)));
    }
  }
  if (line.has("no-reuse")) request.command.emplace_back("--no-reuse");
  request.command.push_back(std::filesystem::path{"."} / line.operand());
  return request;
}

std::filesystem::path slurm_folder(const Batch& batch) { return batch.folder() / "slurm"; }

bool run_with_slurm(const Batch& batch, SlurmRequest request, const CommandLine& line,
                    bool as_json) {
  const std::vector<std::size_t> missing = batch.missing();
  if (missing.empty() && !line.has("dry-run")) return false;
  if (request.max_tasks == 0) request.max_tasks = slurm_array_limit();
  if (request.max_tasks == 0) {
    throw std::runtime_error{"this Slurm allows no job arrays; use --index in jobs of your own"};
  }
  const std::int64_t tasks = std::min(request.max_tasks, std::ssize(missing));
  if (tasks < std::ssize(missing)) {
    spdlog::warn(
        "an array may have {}, so each takes up to {} runs in turn; --time must cover them",
        counted(tasks, "task"), divide_up(std::ssize(missing), tasks));
  }
  if (line.has("dry-run")) {
    print(missing.empty() ? "#!/bin/bash\n# Every run is already stored.\n"
                          : array_script(request, missing));
    return true;
  }
  if (const auto queue = slurm_queue(slurm_folder(batch)); !queue.empty()) {
    spdlog::warn("earlier jobs of this folder may be at work on the same runs: {}",
                 fmt::join(queue, ", "));
  }
  batch.make_folder();
  create_directories(slurm_folder(batch));
  request.command.push_back("--copy=" +
                            copy_scenario(line.operand(), slurm_folder(batch)).string());
  const SlurmJobs jobs = submit_to_slurm(request, missing, slurm_folder(batch), line.has("wait"));
  if (line.has("wait")) return false;
  const std::size_t runs = batch.plan().runs();
  if (as_json) {
    print_json({{"runs_total", runs},
                {"runs_reused", runs - missing.size()},
                {"tasks", tasks},
                {"array_job", jobs.array},
                {"merge_job", jobs.merge}});
  } else {
    print(fmt::format(
        "Submitted {} of {} runs as job array {}, and the merge as job {}. Their logs go to {}.\n"
        "The same command with --status shows how far they are. The merge's log, and fabricsim "
        "compare {}, show the comparison.\n",
        missing.size(), runs, jobs.array, jobs.merge, slurm_folder(batch).string(),
        batch.folder().string()));
  }
  return true;
}

}  // namespace fabricsim::tools
