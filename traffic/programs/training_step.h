// Derives the program of one training step from a transformer's shape (docs/guide/training.md).
#pragma once

#include <cstdint>
#include <optional>

#include "traffic/programs/program.h"

namespace fabricsim::traffic {

struct TrainingSetup {
  // The model.
  std::int64_t layers = 0;
  std::int64_t hidden = 0;
  std::optional<std::int64_t> ffn;  // If unset, it is four times `hidden`.
  bool gated = false;
  std::int64_t sequence = 0;
  std::int64_t vocabulary = 0;
  bool tied_embeddings = true;
  std::int64_t experts = 1;
  std::int64_t top_k = 1;
  Bytes activation_size;  // The size of one activation or weight.
  Bytes gradient_size;

  // The parallelism. Ranks count through tensor groups first, then data, then pipeline stages.
  std::int64_t tensor = 1;
  std::int64_t pipeline = 1;
  std::optional<std::int64_t> data;  // If unset, it is ranks / (tensor * pipeline).
  std::int64_t expert = 1;           // Expert groups subdivide the data groups.
  bool sequence_parallel = false;
  bool sharded_optimizer = false;

  std::int64_t microbatch_size = 1;  // In sequences.
  std::int64_t microbatches = 1;
  Bytes bucket;
  bool overlap = true;
  double teraflops = 0;  // The TFLOP/s that one GPU achieves.
};

// Throws JobError if the model does not divide among the ranks, or the step exceeds a limit.
Program training_step(const TrainingSetup& setup, Rank ranks);

}  // namespace fabricsim::traffic
