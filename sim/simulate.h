// The simulator's entry point.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sim/engine/executor.h"
#include "sim/results.h"
#include "sim/subnet.h"

namespace fabricsim::sim {

struct RunOptions {
  Execution execution;
  std::uint64_t seed = 0;
  Time time_limit = kEndOfTime - 1_ps;  // The last time at which an event runs.
  std::int64_t series_cells = 0;
  bool explains = false;  // Whether to make Results::findings.
  // For Results::peaks: a small number for each port of each node in turn, or none.
  std::vector<std::uint16_t> port_kinds;
  // Called now and then with the simulated time and the share of all bytes that has arrived.
  std::function<void(Time, double)> on_progress;
};

// Runs the jobs to their end, or until they can go no further: see Results::failure.
Results simulate(std::span<const Subnet> subnets, const RunOptions& options);

}  // namespace fabricsim::sim
