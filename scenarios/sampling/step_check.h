// Holds a timeline to the samples that were whole steps.
#pragma once

#include <cstdint>
#include <span>

#include "scenarios/sampling/sample_runner.h"
#include "scenarios/sampling/timeline.h"

namespace fabricsim::scenarios::sampling {

// Returns the share of a step by which the job's traffic ends earlier or later in the timeline than
// in those samples, on average. It is zero if there are none. Corrections fit single transfers, so
// this shows what they miss of how transfers wait for each other.
double miss_of_whole_steps(const Operations& operations, const Timeline& timeline,
                           std::span<const SceneRun> runs, std::uint32_t job);

}  // namespace fabricsim::scenarios::sampling
