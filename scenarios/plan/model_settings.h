// Completes a network's model where its keys depend on each other, on the fabric or on the traffic.
#pragma once

#include "scenarios/plan/fabrics.h"

namespace fabricsim::scenarios {

// Notes the keys that have no effect, and throws InputError for those that contradict each other.
void settle_model(const Scenario& scenario, const NetworkSpec& spec, BuiltNetwork& network);

// Throws InputError unless every switch has room for what its ports set aside, and for a packet.
void check_buffers(const Scenario& scenario, const NetworkSpec& spec, const BuiltNetwork& network);

}  // namespace fabricsim::scenarios
