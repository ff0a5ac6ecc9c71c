// Fits a few unknowns to measurements, where each trial is a costly simulation.
#pragma once

#include <functional>
#include <span>
#include <vector>

namespace fabricsim::tools {

// Returns the model's error at each measurement, for some values of the unknowns.
using ErrorsAt = std::function<std::vector<double>(std::span<const double> unknowns)>;

// Returns the unknowns that make the errors least, by the method of Gauss and Newton from zero.
// Unknowns and errors should both be logarithms of ratios. A single large error counts for little
// (Huber's loss), and an unknown on which the measurements hardly bear stays at zero.
std::vector<double> fit_least_squares(std::size_t unknowns, const ErrorsAt& errors_at);

}  // namespace fabricsim::tools
