// The runs of a sweep and their files in a folder. A run that has its file is never run again.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "scenarios/schema/sweep_plan.h"
#include "tools/study/study.h"

namespace fabricsim::tools {

// What is known of a point before it runs.
struct PointFacts {
  std::uint64_t identity = 0;
  std::uint64_t first_seed = 0;
  // For one run, and only if asked for.
  double cpu_seconds = 0;
  double memory_bytes = 0;
  std::string no_route{};
};

class Batch {
 public:
  // `plan` must outlive it.
  Batch(const scenarios::SweepPlan& plan, std::filesystem::path folder, std::size_t processes,
        sim::Execution execution);

  [[nodiscard]] const scenarios::SweepPlan& plan() const { return plan_; }
  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::vector<std::size_t> all_runs() const;

  // Comes first, so that a mistake in the last point does not show only after hours. Logs the
  // points' notes, and throws InputError, as `also` may.
  void check(std::span<const std::size_t> runs, bool estimate,
             const std::function<void(const scenarios::Scenario&)>& also);
  [[nodiscard]] const PointFacts& facts(std::size_t point) const { return facts_.at(point); }
  [[nodiscard]] bool has_file(std::size_t run) const;

  void make_folder() const;
  // Reads these runs' files, and simulates those that have none.
  void complete(std::span<const std::size_t> runs);
  // Only reads.
  void collect(std::span<const std::size_t> runs);

  // Those that were found stored, and those that are left without a result.
  [[nodiscard]] std::size_t reused() const { return reused_; }
  [[nodiscard]] std::vector<std::size_t> missing() const;
  // Of the runs that were completed or collected.
  [[nodiscard]] Study study() const;

 private:
  [[nodiscard]] std::uint64_t seed_of(std::size_t run) const;
  [[nodiscard]] std::filesystem::path file_of(std::size_t run) const;
  [[nodiscard]] std::optional<RunFigures> read_stored(std::size_t run) const;
  [[nodiscard]] RunFigures simulate(std::size_t run) const;
  [[nodiscard]] RunFigures without_result(std::size_t run, std::string why) const;
  void gather(std::span<const std::size_t> runs, bool may_simulate);

  const scenarios::SweepPlan& plan_;
  std::filesystem::path folder_;
  std::size_t processes_;
  sim::Execution execution_;
  std::map<std::size_t, PointFacts> facts_;
  std::map<std::size_t, RunFigures> figures_;  // By run.
  std::size_t reused_ = 0;
};

}  // namespace fabricsim::tools
