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

struct Question {
  std::optional<std::string> baseline;  // KEY=VALUE. Unset: the first point.
  std::optional<std::string> job;       // Unset: the first.
  Metric metric = Metric::collective;
};

// With fewer, equal draws are too likely for an interval to mean much.
inline constexpr std::size_t kFewestPairs = 3;

enum class Verdict : std::uint8_t {
  baseline,
  no_pairs,
  too_few_seeds,
  same,
  within_noise,
  faster,
  slower
};

// A point's completed runs taken together. Failed runs are counted, and enter no mean.
struct PointResult {
  const Point* point = nullptr;
  std::size_t baseline = 0;  // The point that it is measured against.
  std::int64_t completed = 0;
  // Over the steps of all seeds.
  std::optional<Spread> collective{};
  std::optional<Spread> step{};
  // Means over the runs.
  std::optional<double> slowdown{};
  std::optional<double> busbw{};
  double pauses = 0;
  double leaving_leaf = 0;
  double bytes = 0;
  std::optional<scenarios::Hardware> hardware{};

  std::size_t pairs = 0;
  std::optional<Estimate> ratio{};
  Verdict verdict = Verdict::no_pairs;
  std::vector<std::string> unequal{};  // What it has more or less of than its baseline.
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
Comparison compare(const Study& study, Question question);

// For each point. They are found by the values alone, so a sweep can check them before it runs.
std::vector<std::size_t> find_baselines(const Study& study,
                                        const std::optional<std::string>& assignment);

[[noreturn]] void refuse_job(std::string_view name, const std::vector<std::string>& valid);

}  // namespace fabricsim::tools
