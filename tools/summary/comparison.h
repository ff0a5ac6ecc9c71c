// Compares the points of a study, pairing their runs by seed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/study/study.h"
#include "tools/summary/statistics.h"

namespace fabricsim::tools {

enum class Metric : std::uint8_t { collective, step };

struct ComparisonOptions {
  std::optional<std::string> baseline;  // It is KEY=VALUE. The default is the first point.
  std::optional<std::string> job;       // The default is the first job.
  Metric metric = Metric::collective;
};

// A verdict needs this many pairs of runs. Fewer agree by chance too often to trust the interval.
inline constexpr std::size_t kMinPairs = 3;

enum class Verdict : std::uint8_t {
  baseline,
  no_pairs,
  too_few_seeds,
  same,
  within_noise,
  within_error,  // Of the sampled mode.
  faster,
  slower
};

// Summarises the completed runs of one point. Failed runs are left out of every mean.
struct PointResult {
  const Point* point = nullptr;
  std::size_t baseline = 0;  // This is the index of the point that it is compared with.
  std::int64_t completed = 0;
  // These two cover the steps of all seeds.
  std::optional<TimeStats> collective{};
  std::optional<TimeStats> step{};
  // The next five are means over the completed runs.
  std::optional<double> slowdown{};
  std::optional<double> busbw{};
  double pauses = 0;
  double leaving_leaf = 0;
  double bytes = 0;
  std::optional<scenarios::Hardware> hardware{};

  std::size_t pairs = 0;
  std::optional<Estimate> ratio{};
  // The shares by which the sampled mode may be off: in the point's time, and in its ratio.
  double error = 0;
  double ratio_error = 0;
  bool is_sampled = false;
  Verdict verdict = Verdict::no_pairs;
  // Names the hardware and traffic totals in which the point differs from its baseline.
  std::vector<std::string> unequal{};
};

struct Comparison {
  const Study* study = nullptr;
  std::optional<std::string> job;
  Metric metric = Metric::collective;
  std::string title;
  std::vector<PointResult> points;
  std::vector<std::string> warnings;
};

// Throws InputError for a baseline or a job that the study lacks. `study` must outlive the result.
Comparison compare(const Study& study, ComparisonOptions options);

// Returns the index of each point's baseline. It uses only the points' values, so a sweep can check
// --baseline before it runs.
std::vector<std::size_t> find_baselines(const Study& study,
                                        const std::optional<std::string>& assignment);

[[noreturn]] void refuse_job(std::string_view name, const std::vector<std::string>& valid);

}  // namespace fabricsim::tools
