// Runs a sweep as a Slurm job array, with a job after it that merges the results.
#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace fabricsim::tools {

struct SlurmRequest {
  // For sbatch. They must be free of spaces and quotes, as #SBATCH lines take them bare.
  std::optional<std::string> partition;
  std::optional<std::string> account;
  std::optional<std::string> time;
  std::optional<std::string> memory;
  std::optional<std::int64_t> at_once;
  std::int64_t most_tasks = 0;
  std::size_t threads = 1;  // Of one run.
  // The sweep's command. A task adds --index to it, and the merge --merge.
  std::vector<std::string> command;
};

// What the site allows in one array. Slurm's own default if it cannot be asked.
std::int64_t slurm_array_limit();

// `runs` rise. If they are more than the tasks may be, each task takes several in turn.
std::string array_script(const SlurmRequest& request, std::span<const std::size_t> runs);

struct SlurmJobs {
  std::string array;
  std::string merge;
};

// Scripts, logs and the jobs' numbers go in `folder`. With `wait`, returns when the merge has
// ended.
SlurmJobs submit_to_slurm(const SlurmRequest& request, std::span<const std::size_t> runs,
                          const std::filesystem::path& folder, bool wait);

// The jobs that were submitted from `folder` and are still there, as "12_[3-9] PENDING".
std::vector<std::string> slurm_queue(const std::filesystem::path& folder);

}  // namespace fabricsim::tools
