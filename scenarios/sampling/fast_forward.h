// Runs the jobs of one network with whole transfers in the place of slices and packets.
#pragma once

#include <atomic>
#include <functional>

#include "scenarios/sampling/transfer_runner.h"

namespace fabricsim::scenarios::sampling {

struct FastForwardLimits {
  Time time_limit;  // The last time at which an event runs.
  const std::atomic<bool>* interrupt = nullptr;
  // Called now and then with the simulated time and the share of all transfers that has begun.
  std::function<void(Time, double)> on_progress{};
};

// The jobs' own parts run their ranks, barriers and triggers, as they do under the exact engine.
// Throws CannotSample if the jobs come to wait for each other for ever.
Timeline fast_forward(const TransferModel& model, const Corrections& corrections,
                      const Stalls& stalls, const FastForwardLimits& limits);

}  // namespace fabricsim::scenarios::sampling
