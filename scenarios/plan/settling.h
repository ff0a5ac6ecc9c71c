// When congestion control counts as warmed up.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

#include "sim/base/units.h"

namespace fabricsim::scenarios {

inline constexpr std::int64_t kMostStepsToSettle = 60;

// Returns how many of the last steps has_settled() compares with as many before them.
inline std::size_t steps_compared(std::size_t steps) {
  return std::clamp<std::size_t>((steps + 2) / 3, 2, 10);
}

// Single steps vary by several percent under random marking, and a scheme may drift for dozens of
// steps. So this compares the mean of the last third of the times, and of ten at most, with the
// mean of as many before them. They must be within 2%, or within `tolerance`.
inline bool has_settled(std::span<const Time> times, Time tolerance) {
  constexpr double kShare = 0.02;
  // The scheme has not acted, or has left nothing behind.
  if (times.size() == 2 && times[0] == times[1]) return true;
  const std::size_t count = steps_compared(times.size());
  if (times.size() < 2 * count) return false;
  const auto mean_of = [&](std::span<const Time> part) {
    return std::reduce(part.begin(), part.end()).real() / static_cast<double>(count);
  };
  const double later = mean_of(times.last(count));
  const double earlier = mean_of(times.last(2 * count).first(count));
  return std::abs(later - earlier) <= std::max(kShare * later, tolerance.real());
}

}  // namespace fabricsim::scenarios
