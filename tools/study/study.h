// A study is a set of points, and a point is one scenario that is run with several seeds.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "tools/store/run_metrics.h"

namespace fabricsim::tools {

struct Point {
  std::vector<std::string> values;  // Each varied key has its value here, as YAML.
  std::vector<RunMetrics> runs;     // Each run has a different seed.
};

struct Study {
  std::vector<std::string> keys;
  std::vector<Point> points;

  // Returns the name of the first run's first job, or nothing if some run has no job of that name.
  [[nodiscard]] std::optional<std::string> common_job() const {
    std::optional<std::string> name;
    for (const Point& point : points) {
      for (const RunMetrics& run : point.runs) {
        if (run.jobs.empty()) continue;
        if (!name) name = run.jobs.front().name;
        if (std::ranges::count(run.jobs, *name, &JobMetrics::name) == 0) return std::nullopt;
      }
    }
    return name;
  }
};

}  // namespace fabricsim::tools
