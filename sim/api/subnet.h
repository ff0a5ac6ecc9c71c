// One network with its traffic. The networks of a run share nothing but the clock.
#pragma once

#include <vector>

#include "sim/api/config.h"
#include "sim/api/faults.h"
#include "sim/api/job.h"
#include "sim/api/network.h"
#include "sim/api/warm_state.h"

namespace fabricsim::sim {

struct Subnet {
  Network network;
  ModelConfig config;
  std::vector<Job*> jobs;
  TrafficPlan plan{};  // Of the jobs' connections, in the jobs' order.
  FaultPlan faults{};
  WarmState warm_state{};

  // From when a packet may fail to reach its receiver, or be discarded there. Else kEndOfTime.
  [[nodiscard]] Time first_possible_loss() const;
  // Whether the plain model gives the same result as the full one (docs/internals/architecture.md).
  [[nodiscard]] bool is_plain() const;
  // Whether nothing is drawn or learned while traffic runs: no rate, turn, timer or failure.
  [[nodiscard]] bool is_memoryless() const;
};

// Whether a packet can be lost or discarded, or a watchdog can trip, though nothing has failed.
bool can_lose_when_healthy(const ModelConfig& config, const Network& network);

}  // namespace fabricsim::sim
