// The runs of a sweep and their files in a folder. A run that has its file is never run again.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "scenarios/run/execute.h"
#include "scenarios/schema/sweep_plan.h"
#include "tools/study/study.h"

namespace fabricsim::tools {

// What is known of a point before it runs.
struct PointPreview {
  std::uint64_t identity = 0;
  std::uint64_t first_seed = 0;
  // The rest describes one run.
  scenarios::ModeTimes modes{};
  double cpu_seconds = 0;
  double memory_bytes = 0;
  std::string no_route{};
};

class Batch {
 public:
  // `plan` must outlive it.
  Batch(const scenarios::SweepPlan& plan, std::filesystem::path folder, std::size_t processes,
        sim::Execution execution);

  // From now on, runs are led by this process over these ranks, which must follow the same run.
  void spread_over(sim::Ranks& ranks) {
    ranks_ = &ranks;
    processes_ = 0;
  }

  [[nodiscard]] const scenarios::SweepPlan& plan() const { return plan_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::vector<std::size_t> all_runs() const;

  // Checks the runs' points. This comes first, so that a mistake in the last point does not show
  // only after hours. Logs the points' notes, and throws InputError, as `also` may.
  void check(std::span<const std::size_t> runs,
             const std::function<void(const scenarios::Scenario&)>& also);
  [[nodiscard]] const PointPreview& facts(std::size_t point) const { return facts_.at(point); }
  [[nodiscard]] bool has_file(std::size_t run) const;

  void make_folder() const;
  // Reads these runs' files, and simulates those that have none.
  void complete(std::span<const std::size_t> runs);
  // Reads these runs' files, and simulates nothing.
  void collect(std::span<const std::size_t> runs);

  // These return how many runs were found stored, and the runs that are left without a result.
  [[nodiscard]] std::size_t reused() const { return reused_; }
  [[nodiscard]] std::vector<std::size_t> missing() const;
  // Returns the study of the runs that complete() or collect() has been given.
  [[nodiscard]] Study study() const;

 private:
  [[nodiscard]] std::uint64_t seed_of(std::size_t run) const;
  [[nodiscard]] std::filesystem::path file_of(std::size_t run) const;
  [[nodiscard]] std::optional<RunMetrics> read_stored(std::size_t run) const;
  [[nodiscard]] RunMetrics simulate(std::size_t run) const;
  [[nodiscard]] RunMetrics without_result(std::size_t run, std::string why) const;
  void gather(std::span<const std::size_t> runs, bool may_simulate);

  const scenarios::SweepPlan& plan_;
  std::filesystem::path folder_;
  std::size_t processes_;
  sim::Execution execution_;
  sim::Ranks* ranks_ = nullptr;
  std::map<std::size_t, PointPreview> facts_;
  std::map<std::size_t, RunMetrics> figures_;  // By run.
  std::size_t reused_ = 0;
};

}  // namespace fabricsim::tools
