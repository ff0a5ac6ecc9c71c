// Cuts a stage's weights into the buckets in which gradients are reduced and weights gathered.
#pragma once

#include <span>
#include <vector>

#include "traffic/training/layer_work.h"

namespace fabricsim::traffic {

// One of the blocks that a stage holds. They are listed in the order of the forward pass.
struct HeldBlock {
  const Block* block = nullptr;
  std::int64_t chunk = 0;
  bool begins_layer = true;  // The embedding and the output each count as a layer.
};

struct Bucket {
  double weights = 0;
  bool is_for_experts = false;
  // The blocks that have weights in it, as places in the stage's list.
  std::size_t first_block = 0;
  std::size_t last_block = 0;
};

// Returns the buckets of the experts' weights, or of the others, in the order of the backward pass.
// `replicas` is parallel.data. Throws JobError if there would be more than `most`.
std::vector<Bucket> make_buckets(const TrainingSetup& setup, std::int64_t replicas,
                                 std::span<const HeldBlock> blocks, bool for_experts,
                                 std::size_t most);

}  // namespace fabricsim::traffic
