// Compares the points of a sweep, pairing their runs by seed.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/run.h"

namespace fabricsim::tools {

enum class Metric : std::uint8_t { collective, step };

// What a comparison keeps of one run.
struct RunFigures {
  std::string failure;
  sim::Totals totals;
  std::size_t ports = 0;
  // Without jobs, the flows together count as one collective, of no known size.
  scenarios::JobOutcome job;
};

RunFigures figures_of(const scenarios::Outcome& outcome, std::size_t job);

struct Point {
  std::vector<std::string> values;  // Of the varied keys.
  std::size_t baseline = 0;         // The point that it is measured against.
  std::vector<RunFigures> runs;     // By seed.
};

struct Comparison {
  std::vector<std::string> keys;
  std::vector<Point> points;
  Metric metric = Metric::collective;
};

// Failed runs are counted, and enter no mean.
nlohmann::ordered_json comparison_json(const Comparison& comparison);
std::string comparison_text(const Comparison& comparison);

}  // namespace fabricsim::tools
