// The simulator's entry point.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "sim/api/execution.h"
#include "sim/api/ranks.h"
#include "sim/api/results.h"
#include "sim/api/subnet.h"

namespace fabricsim::sim {

struct RunOptions {
  Execution execution;
  std::uint64_t seed = 0;
  // Each value gives other random losses, marks and choices of port, with the same ECMP hashes. So
  // two samples of the same traffic are independent.
  std::uint64_t variation = 0;
  Time time_limit = kEndOfTime - 1_ps;  // The last time at which an event runs.
  std::int64_t series_cells = 0;
  bool explains = false;         // Whether to make Results::findings.
  std::int64_t sample_rows = 1;  // The most transfers, and the most pauses, in the findings.
  // For Results::peaks: a small number for each port of each node in turn. Empty for no peaks.
  std::vector<std::uint16_t> port_kinds;
  // The state to start from, by network. Empty for a cold start.
  std::span<const WarmState> warm_states;
  bool keeps_warm_states = false;  // Whether to make Results::warm_states, if the run completes.
  // Called now and then with the simulated time and the share of all bytes that has arrived.
  std::function<void(Time, double)> on_progress;
  // Once this is true, the run ends as at a time limit. A signal handler may set it.
  const std::atomic<bool>* interrupt = nullptr;
  // If set, the run is spread over these ranks, and each of the others must call
  // Follower::follow(). Those keep their part of a warm state themselves. So `warm_states` must
  // then be the last that a run has given, changed only in Control::restart_after.
  Ranks* ranks = nullptr;
};

// Runs the jobs to their end, or until they can go no further: see Results::failure.
Results simulate(std::span<const Subnet> subnets, const RunOptions& options);

// A rank other than the first.
class Follower {
 public:
  // `ranks` must outlive it.
  Follower(Ranks& ranks, Execution execution) : ranks_{ranks}, execution_{execution} {}

  // Takes part in the leader's next call of simulate(), which has the same subnets.
  void follow(std::span<const Subnet> subnets);

 private:
  Ranks& ranks_;
  Execution execution_;
  std::vector<WarmState> warm_states_;
};

}  // namespace fabricsim::sim
