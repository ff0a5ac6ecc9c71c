// How much the sampled mode may simulate.
//
// All times are estimates from counts of hops and messages, and never measured. So a run gives the
// same result on any machine.
#pragma once

#include "scenarios/plan/plan.h"

namespace fabricsim::scenarios::sampling {

// Returns the seconds that a network's samples may take. It depends on the fabric, and not on the
// number of steps, layers or bytes, unless the exact run itself is short.
double sample_budget(const sim::Subnet& subnet, double exact_seconds);
// Returns the same for a run whose time depends much on transfers that meet each other.
double larger_budget(const sim::Subnet& subnet, double exact_seconds);

// Returns the seconds that one pass through the programs and flows of a network takes.
double pass_seconds(const Plan& plan, std::size_t network);

// Returns about how long the whole run takes in the sampled mode.
double sampled_seconds(const Plan& plan, double exact_seconds);

// Whether a run whose estimated error is too large should have exact packets instead.
bool can_afford_exact_run(const sim::Subnet& subnet, double exact_seconds);

}  // namespace fabricsim::scenarios::sampling
