// Names the cause of a run that did not finish.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/api/results.h"
#include "sim/model/cluster.h"

namespace fabricsim::sim {

// What stopped a network's traffic for good.
struct Halt {
  CauseKind kind = CauseKind::deadlock;
  std::string where;
  std::string text;
};

// The first is the most basic.
std::vector<Halt> find_halts(const Subnet& subnet, const Stall& stall);

// `results.end` is when the run stopped: at its time limit, or with nothing left to happen.
std::string name_cause(std::span<const Subnet> subnets, const Cluster& cluster,
                       const Results& results, bool at_limit);

}  // namespace fabricsim::sim
