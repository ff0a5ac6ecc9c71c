// Scales the ports' counters, series and peaks up from the samples to the whole run.
#pragma once

#include <span>

#include "scenarios/sampling/sampler.h"

namespace fabricsim::scenarios::sampling {

// `results` must have its end, its steps, and the payload in its totals. This adds its nodes,
// ports, series and peaks, the rest of its totals, and each step's pauses and drops.
void add_port_results(std::span<const SampledNetwork> networks, const sim::RunOptions& options,
                      sim::Results& results);

}  // namespace fabricsim::scenarios::sampling
