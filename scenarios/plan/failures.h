// Finds the links that a scenario's failures name.
#pragma once

#include <vector>

#include "scenarios/plan/fabrics.h"
#include "topology/routing/failures.h"

namespace fabricsim::scenarios {

// Returns the failures of one network. Throws InputError for a target that the network lacks.
std::vector<topology::Failure> find_failures(const Scenario& scenario, const NetworkSpec& spec,
                                             const BuiltNetwork& network);

}  // namespace fabricsim::scenarios
