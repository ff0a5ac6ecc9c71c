// Lists all that one pipeline stage does in a step, in the order in which its framework issues it.
#pragma once

#include <vector>

#include "traffic/programs/program.h"
#include "traffic/training/buckets.h"
#include "traffic/training/schedule.h"

namespace fabricsim::traffic {

struct Action {
  enum class Kind : std::uint8_t {
    work,
    send,  // This and the next have the group and the request in `work`.
    receive,
    use_weights,       // Waits for the AllGathers of the buckets that `block` is the first to need.
    reduce_gradients,  // Begins the reductions of the buckets that `block` completes.
    // Between these two, a forward pass on lane 0 and a backward pass on lane 1 do not wait for
    // each other.
    fork,
    join,
  };
  Kind kind = Kind::work;
  Work work{};
  std::size_t block = 0;
  bool is_backward = false;
  std::uint8_t lane = 0;
  std::uint32_t pass = 0;  // Of work: an index into StagePlan::passes.
};

struct StagePlan {
  std::vector<HeldBlock> blocks;
  std::vector<Action> actions;
  std::vector<Program::Pass> passes;
};

// Whether weights are gathered anew for every pass, and gradients reduced after each. In a pipeline
// FSDP keeps both for the whole step, as PyTorch's schedules and Llama 3's training do.
inline bool regathers_weights(const TrainingSetup& setup) {
  return setup.sharded_weights && setup.pipeline == 1;
}

// The plan points into `model`. Throws JobError if it would be too long.
StagePlan plan_stage(const TrainingSetup& setup, const ModelBlocks& model,
                     std::span<const std::int64_t> starts_of_chunks, std::int64_t stage);

}  // namespace fabricsim::traffic
