// What one microbatch makes a rank compute and communicate in each part of the model.
#pragma once

#include <vector>

#include "traffic/collectives/collective.h"
#include "traffic/job_error.h"
#include "traffic/training/rank_groups.h"

namespace fabricsim::traffic {

// A span of compute, a collective, or both side by side. What follows waits for both.
struct Work {
  double flops = 0;
  bool is_for_experts = false;  // Its FLOPs grow with the popularity of the rank's experts.
  GroupRole group = GroupRole::tensor;
  std::optional<Request> call{};
};

// The embedding, half a layer, or the output.
struct Block {
  std::vector<Work> forward;
  std::vector<Work> backward;
  // One rank's weights, matrix by matrix in the order of the forward pass. The routed experts' have
  // other replicas than the rest.
  std::vector<double> weights;
  std::vector<double> expert_weights;
};

struct ModelBlocks {
  explicit ModelBlocks(const TrainingSetup& setup);

  Block embedding;
  Block attention;
  // These two begin a layer's backward pass, and so have its full recomputation.
  Block dense;
  Block experts;
  Block output;
  Bytes between_stages;  // What a rank sends for one microbatch.
};

// Returns the error for a step that has more than kMaxTasks.
JobError too_many_operations();

// Throws JobError if `bytes` is too large.
Request request_of(Collective collective, double bytes);

}  // namespace fabricsim::traffic
