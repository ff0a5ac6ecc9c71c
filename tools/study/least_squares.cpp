#include "tools/study/least_squares.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fabricsim::tools {
namespace {

using Vector = std::vector<double>;

constexpr int kMostRounds = 6;
// A simulated time moves in small jumps, so a slope is measured over a long stride.
constexpr double kStride = 0.2;
constexpr double kLongestStep = 0.7;
constexpr double kLeastSlope = 0.01;
constexpr double kHuberKnee = 0.05;
// Moving an unknown by 1 costs as much as one error of about 6%.
constexpr double kPullToZero = 0.004;

double loss(const Vector& errors, const Vector& unknowns) {
  double sum =
      kPullToZero * std::inner_product(unknowns.begin(), unknowns.end(), unknowns.begin(), 0.0);
  for (const double error : errors) {
    const double size = std::abs(error);
    sum += size < kHuberKnee ? size * size : kHuberKnee * ((2 * size) - kHuberKnee);
  }
  return sum;
}

// Returns how each error changes with one unknown, or nothing if none does.
Vector slopes_of(std::size_t which, Vector unknowns, const Vector& errors,
                 const ErrorsAt& errors_at) {
  // An unknown that has no effect in one direction, such as a limit that is not reached, may have
  // one in the other.
  const double start = unknowns[which];
  for (const double stride : {kStride, -kStride}) {
    unknowns[which] = start + stride;
    Vector slopes = errors_at(unknowns);
    for (std::size_t row = 0; row < slopes.size(); ++row) {
      slopes[row] = (slopes[row] - errors[row]) / stride;
    }
    if (std::ranges::any_of(slopes, [](double slope) { return std::abs(slope) > kLeastSlope; })) {
      return slopes;
    }
  }
  return {};
}

// Returns the best unknowns near `start` if the errors were linear in them. It improves one at a
// time, which costs nothing beside a simulation.
Vector solve_linear(const Vector& start, Vector errors, const std::vector<Vector>& slopes) {
  Vector unknowns = start;
  for (int sweep = 0; sweep < 1000; ++sweep) {
    for (std::size_t which = 0; which < unknowns.size(); ++which) {
      const Vector& slope = slopes[which];
      if (slope.empty()) continue;
      double gradient = kPullToZero * unknowns[which];
      double curvature = kPullToZero;
      for (std::size_t row = 0; row < errors.size(); ++row) {
        const double weight = kHuberKnee / std::max(kHuberKnee, std::abs(errors[row]));
        gradient += weight * slope[row] * errors[row];
        curvature += weight * slope[row] * slope[row];
      }
      const double next = std::clamp(unknowns[which] - (gradient / curvature),
                                     start[which] - kLongestStep, start[which] + kLongestStep);
      for (std::size_t row = 0; row < errors.size(); ++row) {
        errors[row] += slope[row] * (next - unknowns[which]);
      }
      unknowns[which] = next;
    }
  }
  return unknowns;
}

}  // namespace

Vector fit_least_squares(std::size_t unknowns, const ErrorsAt& errors_at) {
  Vector best(unknowns);
  Vector errors = errors_at(best);
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<Vector> slopes(unknowns);
    for (std::size_t which = 0; which < unknowns; ++which) {
      slopes[which] = slopes_of(which, best, errors, errors_at);
    }
    const double before = loss(errors, best);
    Vector trial = solve_linear(best, errors, slopes);
    // The errors are not linear, so a step that makes them worse is halved.
    for (int halvings = 0; halvings < 3; ++halvings) {
      if (Vector at_trial = errors_at(trial); loss(at_trial, trial) < before) {
        best = trial;
        errors = std::move(at_trial);
        break;
      }
      std::ranges::transform(trial, best, trial.begin(),
                             [](double to, double from) { return (to + from) / 2; });
    }
    if (loss(errors, best) >= 0.9 * before) break;
  }
  return best;
}

}  // namespace fabricsim::tools
