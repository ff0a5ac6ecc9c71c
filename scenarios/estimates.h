// What a run will take, from its plan alone.
#pragma once

#include <span>

#include "scenarios/workload.h"
#include "sim/subnet.h"

namespace fabricsim::scenarios {

// For the whole run on one thread, if nothing is lost.
struct Estimates {
  double data_packet_hops = 0;
  double cpu_seconds = 0;
  // Both leave out queues, which only the run can tell, and so err low. The second leaves out the
  // series too, whose budget a short run does not use: a run is refused by that one.
  double memory_bytes = 0;
  double least_memory_bytes = 0;
};

// `subnets` and `workloads` are by network.
Estimates estimate(const Scenario& scenario, std::span<const sim::Subnet> subnets,
                   std::span<const Workload> workloads);

}  // namespace fabricsim::scenarios
