// Samples one network in rounds, until its timeline is certain enough or its budget is spent.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "scenarios/sampling/fast_forward.h"
#include "scenarios/sampling/fit.h"

namespace fabricsim::scenarios::sampling {

struct SamplerOptions {
  sim::RunOptions run;       // Those of the whole run.
  double exact_seconds = 0;  // What that would take the exact engine.
  // Called with the bytes that the timeline will take, before it is made. It may throw.
  std::function<void(double)> require_memory = [](double /*bytes*/) {};
  // For tests: samples even a run that is too short or too irregular for that.
  bool insists = false;
};

// The beginning of a phase, as exact packets went through it.
struct SampledChange {
  std::size_t phase = 0;
  SceneRun run;
};

// All that the sampled mode has found out about one network.
struct SampledNetwork {
  std::unique_ptr<Operations> operations;
  std::vector<Timing> timings;  // This list and the next are by family.
  std::vector<SceneRun> alone;
  std::vector<SceneRun> runs;  // The samples that `corrections` come from.
  Corrections corrections;
  std::vector<SampledChange> changes;
  Stalls stalls;
  Timeline timeline;
  std::vector<double> errors;  // By job.

  // Of all samples, also those that only warmed congestion control up.
  std::int64_t samples = 0;
  std::int64_t data_packet_hops = 0;
  std::int64_t warm_up_turns = 0;
  bool has_settled = true;
};

// Throws CannotSample and Interrupted. The result depends on `options.run` only by its seed and its
// time limit, and by whether samples are explained.
SampledNetwork sample_network(const Plan& plan, std::size_t network, const SamplerOptions& options);

}  // namespace fabricsim::scenarios::sampling
