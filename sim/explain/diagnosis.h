// Names the cause of a run that did not finish.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/api/results.h"
#include "sim/record/recorder.h"

namespace fabricsim::sim {

// What stopped a network's traffic for good.
struct Halt {
  CauseKind kind = CauseKind::deadlock;
  std::string where;
  std::string text;
  std::vector<Endpoint> cycle{};  // The ports of a deadlock.
};

// Returns all that stopped the traffic, with the most basic cause first.
std::vector<Halt> find_halts(const Subnet& subnet, const FinalState& state);

// `results.end` is when the run stopped: at its time limit, or with nothing left to happen.
std::string name_cause(const std::deque<NetworkRecord>& networks, const Results& results,
                       bool at_limit);

}  // namespace fabricsim::sim
