// A measured curve of nccl_tests.txt, and the rows that hold the simulator against it.
#pragma once

#include <string>
#include <vector>

#include "sim/base/units.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {

// One size of a curve, as busbw in GB/s.
struct Reading {
  Bytes size;
  double measured = 0;
  double simulated = 0;
};

struct Curve {
  std::string name;       // As the table shows it.
  std::string scenario;   // With one job, which lacks its size.
  std::int64_t unit = 1;  // Sizes are rounded down to a multiple of this, as nccl-tests does.
  Bytes first;
  std::vector<double> microseconds;

  // Simulates the sizes from `least` to `most`.
  [[nodiscard]] std::vector<Reading> readings(Bytes least, Bytes most) const;

  // These two return the row of the worst size in a range, and that of the mean error below 1 GiB.
  [[nodiscard]] Row worst(Bytes least, Bytes most, double percent) const;
  [[nodiscard]] Row mean_of_small_sizes() const;

  // Marks the curve as one from which a profile takes a figure.
  [[nodiscard]] Curve for_calibration() const;
};

// `cluster` is a line's first word. The set-up of each is in curve.cpp.
Curve measured_curve(const std::string& cluster, int servers, int gpus,
                     const std::string& collective);

}  // namespace fabricsim::validation
