// Explains the steps of a sampled run, from its critical paths and the explanations of its samples.
#pragma once

#include <span>

#include "scenarios/sampling/sampler.h"

namespace fabricsim::scenarios::sampling {

// The samples must have been explained. `results` has the rest of the run.
sim::Findings find_causes(std::span<const SampledNetwork> networks, const sim::Results& results,
                          std::int64_t sample_rows);

}  // namespace fabricsim::scenarios::sampling
