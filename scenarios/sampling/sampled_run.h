// The entry point of the sampled mode (docs/model/sampled-mode.md).
#pragma once

#include <cstdint>
#include <vector>

#include "scenarios/sampling/sampler.h"

namespace fabricsim::scenarios::sampling {

struct SampledRun {
  struct Job {
    double error = 0;
    std::int64_t warm_up_turns = 0;
    bool has_settled = true;
  };

  // As sim::simulate() gives them, except that their data-packet hops are those of the samples.
  sim::Results results;
  std::vector<Job> jobs;  // In the order of Results::job_names.
  std::int64_t samples = 0;
};

// Throws CannotSample and Interrupted.
SampledRun run_sampled(const Plan& plan, const SamplerOptions& options);

}  // namespace fabricsim::scenarios::sampling
