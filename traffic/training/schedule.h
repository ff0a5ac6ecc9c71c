// Which layers each pipeline stage holds, and in which order it runs its passes.
//
// The model is cut into chunks. Stage s of p holds chunks s, s + p, s + 2p and so on.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traffic/training/setup.h"

namespace fabricsim::traffic {

// Returns each chunk's first layer, and then the number of layers.
std::vector<std::int64_t> chunk_starts(const TrainingSetup& setup);

// One microbatch's way through one chunk, in either direction.
struct Pass {
  std::int64_t microbatch = 0;
  std::int64_t chunk = 0;
};

// A stage first has turns with a forward pass alone, then with both, and then with a backward pass.
struct Turn {
  std::optional<Pass> forward;
  std::optional<Pass> backward;
};

// Returns Megatron-LM's 1F1B schedule, which is interleaved if there are virtual stages
// (core/pipeline_parallel/schedules.py).
std::vector<Turn> schedule_of(const TrainingSetup& setup, std::int64_t stage);

// Whether a stage computes while its activations travel. Megatron-LM's plain 1F1B does not.
inline bool overlaps_exchanges(const TrainingSetup& setup) {
  return setup.virtual_stages > 1 || setup.pairs_passes();
}

}  // namespace fabricsim::traffic
