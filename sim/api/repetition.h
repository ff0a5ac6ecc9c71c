// The results of many equal steps, made from those of one (docs/internals/performance.md).
#pragma once

#include "sim/api/results.h"

namespace fabricsim::sim {

struct Repetition {
  std::int64_t steps = 0;
  Time period;
  // The one step sends nothing outside these times, which are less than a period apart.
  Time first_sending;
  Time at_rest;
  std::int64_t series_cells = 0;
  std::int64_t sample_rows = 0;
};

// `one` must be the results of a completed run of one job for one step. No total may overflow.
Results repeat_step(Results one, const Repetition& repetition);

}  // namespace fabricsim::sim
