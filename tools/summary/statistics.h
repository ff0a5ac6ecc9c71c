#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::tools {

// Percentiles are nearest-rank, so each is a time that occurred.
struct Spread {
  Time mean;
  Time p50;
  Time p99;
  Time max;
};

// Empty without samples.
std::optional<Spread> spread_of(std::vector<Time> samples);
std::optional<Spread> spread_of_picoseconds(std::span<const std::int64_t> samples);
// With the four keys null for an empty spread.
nlohmann::ordered_json as_json(const std::optional<Spread>& spread);

struct Estimate {
  struct Interval {
    double low;
    double high;
  };
  double mean = 0;
  std::optional<Interval> interval;  // 95%. One sample gives none.
};

// With Student's interval. There must be at least one sample.
Estimate estimate_mean(std::span<const double> samples);

// The geometric mean, with Student's interval on the logarithms, so that a ratio and its inverse
// agree. There must be at least one.
Estimate estimate_ratio(std::span<const double> ratios);

}  // namespace fabricsim::tools
