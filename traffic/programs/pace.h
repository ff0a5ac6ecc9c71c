// The timing of a job's steps: when they begin, and how long each rank computes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "sim/base/random.h"
#include "traffic/programs/program.h"

namespace fabricsim::traffic {

struct Pace {
  std::int64_t steps = 1;
  Time start;
  Time compute;  // Each rank computes for this long before its script, in every step.
  Time jitter;   // Each rank computes for up to this much longer, drawn anew each step.
  std::int64_t straggler_rank = 0;
  Time straggler_delay;
  double straggler_factor = 1;
  Time barrier_latency;  // From the last rank's finish to the next step.
  std::uint64_t seed = 0;
  std::uint64_t job = 0;  // The job's number, which keeps its draws apart from other jobs'.

  // Returns how long a compute takes on `rank`, which is longer on the straggler.
  [[nodiscard]] Time compute_time(Time duration, Rank rank) const {
    if (rank != straggler_rank || straggler_factor == 1) return duration;
    return Time{std::llround(std::min(duration.real() * straggler_factor, kEndOfTime.real()))};
  }

  // Returns the time from a step's start until the rank begins its script.
  [[nodiscard]] Time start_delay(Rank rank, std::int64_t step) const {
    RandomStream random{seed, Purpose::jitter, {job, rank, static_cast<std::uint64_t>(step)}};
    return compute_time(compute, rank) +
           Time{static_cast<std::int64_t>(random.below(jitter.count() + 1))} +
           (rank == straggler_rank ? straggler_delay : Time{});
  }
};

}  // namespace fabricsim::traffic
