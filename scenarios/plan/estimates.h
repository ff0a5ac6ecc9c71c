// What a run will take, from its plan alone.
#pragma once

#include <span>

#include "scenarios/plan/workload.h"
#include "sim/api/subnet.h"

namespace fabricsim::scenarios {

// For the whole run on one thread, if nothing is lost.
struct Estimates {
  double data_packet_hops = 0;
  double cpu_seconds = 0;
  // Both leave out queues, which only the run can tell. The second counts only what every run of
  // this size must have, and a run is refused by that one.
  double memory_bytes = 0;
  double least_memory_bytes = 0;
};

// What a run does besides simulating its steps.
struct Extras {
  bool records_causes = false;
  bool runs_jobs_alone = false;
  double share_of_steps_simulated = 1;
};

// `subnets` and `workloads` are by network.
Estimates estimate(const Scenario& scenario, std::span<const sim::Subnet> subnets,
                   std::span<const Workload> workloads, const Extras& extras = {});

}  // namespace fabricsim::scenarios
