// The ideal time of a job of flows, by the rules of the exact mode (sim/explain/rounds.h).
#pragma once

#include "scenarios/sampling/sampler.h"

namespace fabricsim::scenarios::sampling {

// The job must have finished. For independent flows, this is the mean over their rounds.
Time ideal_of_flows(const SampledNetwork& network, std::uint32_t job);

}  // namespace fabricsim::scenarios::sampling
