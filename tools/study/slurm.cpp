#include "tools/study/slurm.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/wait.h>

#include <array>
#include <cstdio>
#include <set>
#include <sstream>

#include "tools/store/atomic_file.h"
#include "tools/terminal/number_ranges.h"
#include "tools/terminal/shell_words.h"

namespace fabricsim::tools {
namespace {

std::string shell_line(std::span<const std::string> words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoted_for_shell(word);
  return line;
}

struct Output {
  int status = 0;
  std::string text;
};

Output run_slurm_tool(const std::vector<std::string>& words, bool quietly) {
  // NOLINTNEXTLINE(cert-env33-c): every word is quoted.
  std::FILE* const pipe = popen((shell_line(words) + (quietly ? " 2>/dev/null" : "")).c_str(), "r");
  if (pipe == nullptr) {
    throw std::system_error{errno, std::generic_category(), "cannot run " + words.front()};
  }
  Output output;
  std::array<char, 4096> block{};
  while (std::fgets(block.data(), block.size(), pipe) != nullptr) output.text += block.data();
  const int status = pclose(pipe);
  output.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  return output;
}

std::string script_head(const SlurmRequest& request, std::string_view name, std::int64_t nodes) {
  std::string text =
      fmt::format("#!/bin/bash\n#SBATCH --job-name={}\n#SBATCH --ntasks={}\n", name, nodes);
  if (nodes > 1) text += fmt::format("#SBATCH --nodes={}\n", nodes);
  text += "#SBATCH --requeue\n#SBATCH --open-mode=append\n";
  for (const auto& [option, value] : {std::pair{"partition", request.partition},
                                      {"account", request.account},
                                      {"qos", request.qos},
                                      {"time", request.time},
                                      {"mem", request.memory}}) {
    if (value) text += fmt::format("#SBATCH --{}={}\n", option, *value);
  }
  return text;
}

std::string change_of_folder() {
  return fmt::format("cd {} || exit 1\n",
                     quoted_for_shell(std::filesystem::current_path().string()));
}

std::string script_command(const SlurmRequest& request, std::string_view ending) {
  return fmt::format("{}exec {} --jobs 1 {}\n", change_of_folder(), shell_line(request.command),
                     ending);
}

// Starts the ranks anew for each run, so that one which fails does not take the rest with it. The
// variable is srun's own, and lets a site choose another way for MPI to find its ranks.
std::string script_command_on_nodes(const SlurmRequest& request) {
  return fmt::format(R"({0}export SLURM_MPI_TYPE=${{SLURM_MPI_TYPE:-pmix}}
status=0
for run in ${{runs_of_task[SLURM_ARRAY_TASK_ID]}}; do
  srun --kill-on-bad-exit=1 --cpus-per-task={1} {2} --nodes {3} --index "$run" || status=$?
done
exit $status
)",
                     change_of_folder(), request.threads, shell_line(request.command),
                     request.nodes);
}

// Formats run numbers as --index takes them, such as "0-3,7".
std::string as_ranges(std::span<const std::size_t> runs) {
  std::vector<std::string> ranges;
  while (!runs.empty()) ranges.push_back(take_number_range(runs));
  return fmt::to_string(fmt::join(ranges, ","));
}

// Writes the script into `folder`, submits it, and returns the job's id.
std::string submit(const std::filesystem::path& folder, const std::string& name,
                   const std::string& script, std::vector<std::string> words) {
  // The name includes a hash of the text, so that two sweeps cannot submit each other's script.
  const std::filesystem::path path =
      absolute(folder) / fmt::format("{}-{:016x}.sh", name, std::hash<std::string>{}(script));
  write_atomically(path, script);
  words.insert(words.begin(), {"sbatch", "--parsable", "--chdir=" + absolute(folder).string()});
  words.push_back(path.string());
  const Output output = run_slurm_tool(words, false);
  // With --wait, sbatch exits with the job's status, so only an id shows that it accepted the job.
  const std::string id = output.text.substr(0, output.text.find_first_not_of("0123456789"));
  if (id.empty()) {
    constexpr int kNotFound = 127;
    throw std::runtime_error{output.status == kNotFound
                                 ? "sbatch is not on the PATH; --slurm --dry-run prints the script"
                                 : "sbatch has refused the " + name + " job"};
  }
  write_atomically(folder / (id + ".job"), path.filename().string() + '\n');
  return id;
}

}  // namespace

std::int64_t slurm_array_limit() {
  constexpr std::int64_t kSlurmsDefault = 1001;
  const std::string config = run_slurm_tool({"scontrol", "show", "config"}, true).text;
  const auto setting = [&](std::string_view name, std::int64_t otherwise) -> std::int64_t {
    const std::size_t at = config.find(name);
    return at == std::string::npos ? otherwise
                                   : std::atoll(config.c_str() + config.find('=', at) + 1);
  };
  const std::int64_t indexes = setting("\nMaxArraySize", kSlurmsDefault);
  return std::min(indexes, setting("max_array_tasks=", indexes));
}

std::string array_script(const SlurmRequest& request, std::span<const std::size_t> runs) {
  const std::size_t tasks = std::min<std::size_t>(runs.size(), request.max_tasks);
  std::string text = script_head(request, "fabricsim", request.nodes);
  text +=
      fmt::format("#SBATCH --array=0-{}{}\n", tasks - 1,
                  request.max_running_tasks ? fmt::format("%{}", *request.max_running_tasks) : "");
  if (request.threads > 1) text += fmt::format("#SBATCH --cpus-per-task={}\n", request.threads);
  text +=
      "\n# A task passes over runs that have their file, so it may be requeued or repeated.\n"
      "# Afterwards, the same command with --merge in place of --index writes "
      "study.h5.\nruns_of_task=(\n";
  for (std::size_t task = 0; task < tasks; ++task) {
    const std::size_t first = task * runs.size() / tasks;
    const std::span own = runs.subspan(first, ((task + 1) * runs.size() / tasks) - first);
    text += fmt::format("  '{}'\n",
                        request.nodes > 1 ? fmt::to_string(fmt::join(own, " ")) : as_ranges(own));
  }
  text += ")\n";
  if (request.nodes > 1) return text + script_command_on_nodes(request);
  return text + script_command(request, R"(--index "${runs_of_task[SLURM_ARRAY_TASK_ID]}")");
}

SlurmJobs submit_to_slurm(const SlurmRequest& request, std::span<const std::size_t> runs,
                          const std::filesystem::path& folder, bool wait) {
  SlurmJobs jobs;
  jobs.array = submit(folder, "array", array_script(request, runs), {});
  // The merge runs even if tasks fail, so that it can list the missing runs.
  std::vector<std::string> options{"--dependency=afterany:" + jobs.array};
  if (wait) options.emplace_back("--wait");
  try {
    jobs.merge = submit(
        folder, "merge",
        script_head(request, "fabricsim-merge", 1) + '\n' + script_command(request, "--merge"),
        options);
  } catch (const std::exception& error) {
    throw std::runtime_error{
        fmt::format("{0}, but the runs are submitted, as job array {1}. A site's MaxSubmitJobs "
                    "counts each task of an array, and the merge as one more. When the array has "
                    "ended, give the same command with --merge in place of Slurm's options. To "
                    "start again with a smaller --array-limit, first run: scancel {1}",
                    error.what(), jobs.array)};
  }
  return jobs;
}

std::vector<std::string> slurm_queue(const std::filesystem::path& folder) {
  std::set<std::string> ours;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator{folder, missing}) {
    if (entry.path().extension() == ".job") ours.insert(entry.path().stem());
  }
  if (ours.empty()) return {};
  // Jobs are selected by name, because squeue fails for the id of a job that it has forgotten.
  const Output queue = run_slurm_tool(
      {"squeue", "--noheader", "--name=fabricsim,fabricsim-merge", "--format=%i %T"}, true);
  if (queue.status != 0) return {"unknown, as squeue gives no answer"};
  std::vector<std::string> jobs;
  std::istringstream lines{queue.text};
  for (std::string line; std::getline(lines, line);) {
    if (ours.contains(line.substr(0, line.find_first_of("_ ")))) jobs.push_back(line);
  }
  return jobs;
}

}  // namespace fabricsim::tools
