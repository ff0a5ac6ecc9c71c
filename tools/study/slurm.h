// Runs a sweep as a Slurm job array, with a job after it that merges the results.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fabricsim::tools {

struct SlurmRequest {
  // These five go unquoted into #SBATCH lines, so they must have no spaces or quotes.
  std::optional<std::string> partition;
  std::optional<std::string> account;
  std::optional<std::string> qos;
  std::optional<std::string> time;
  std::optional<std::string> memory;
  std::optional<std::int64_t> max_running_tasks;
  std::int64_t max_tasks = 0;
  std::int64_t nodes = 1;  // Each run is spread over this many, with one rank on each.
                           // Each rank may use this many threads.
  std::size_t threads = 1;
  // This is the sweep's command line. Array tasks add --index to it, and the merge job adds
  // --merge.
  std::vector<std::string> command;
};

// Returns the site's limit on tasks in one array, or Slurm's default if scontrol does not say.
std::int64_t slurm_array_limit();

// Returns the job array's script. `runs` must be in ascending order. If there are more runs than an
// array may have tasks, each task does several in turn.
std::string array_script(const SlurmRequest& request, std::span<const std::size_t> runs);

struct SlurmJobs {
  std::string array;
  std::string merge;
};

// Submits the array and the merge job, and keeps their scripts, logs and ids in `folder`. With
// `wait`, it returns only when the merge has ended.
SlurmJobs submit_to_slurm(const SlurmRequest& request, std::span<const std::size_t> runs,
                          const std::filesystem::path& folder, bool wait);

// Lists the jobs from `folder` that are still queued or running, such as "12_[3-9] PENDING".
std::vector<std::string> slurm_queue(const std::filesystem::path& folder);

}  // namespace fabricsim::tools
