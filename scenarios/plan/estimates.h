// What a run will take, from its plan alone.
#pragma once

#include <span>

#include "scenarios/plan/plan.h"

namespace fabricsim::scenarios {

// The figures hold for the whole run on one thread, if nothing is lost.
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

Estimates estimate(const Plan& plan, const Extras& extras = {});

}  // namespace fabricsim::scenarios
