// The closed-form time of a ring AllReduce on a fabric that never makes it wait (docs/model.md).
#pragma once

#include "sim/config.h"
#include "traffic/training_job.h"

namespace fabricsim::traffic {

// What a job's hardware offers at best, whatever the wiring.
struct BestCase {
  double nic_payload_bits_per_second = 0;
  Time nic_to_nic;  // Latency through one switch.
  sim::ScaleUpConfig scale_up;
};

// 2(n-1)/n: the multiple of the data that each of n ranks sends, and the ratio of busbw to algbw.
inline double bus_factor(std::int64_t ranks) {
  return 2 * static_cast<double>(ranks - 1) / static_cast<double>(ranks);
}

Time ideal_time(const TrainingJob& job, const BestCase& hardware);

}  // namespace fabricsim::traffic
