// Spreads the simulations of one plan over ranks. Every rank makes the plan for itself. The leader
// says which smaller plan is to be simulated next: a warm-up step, a job alone, or the whole.
#pragma once

#include <functional>
#include <utility>

#include "scenarios/plan/plan.h"
#include "sim/api/simulate.h"

namespace fabricsim::scenarios {

// On the leader, or with null in a run that has one process.
sim::Results simulate_on(sim::Ranks* ranks, const Plan& plan, sim::RunOptions options);
// On the leader, between simulations: lets the others return from follow_leader().
void dismiss_followers(sim::Ranks& ranks);

// Returns a rank's own plan, and how it is to run its part.
using FollowerSetup = std::function<std::pair<Plan, sim::Execution>()>;

// On every other rank: takes part in the leader's simulations until it is dismissed. `setup` is
// called at once, but what it throws is passed on only if the leader begins a simulation. So input
// that is bad on all ranks is reported by the leader alone. Throws InputError if the plans differ.
void follow_leader(sim::Ranks& ranks, const FollowerSetup& setup);

}  // namespace fabricsim::scenarios
