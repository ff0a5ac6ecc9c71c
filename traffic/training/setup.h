// What a model job trains, and how (docs/guide/training.md).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traffic/training/model_shape.h"

namespace fabricsim::traffic {

enum class Dimension : std::uint8_t { tensor, context, data, pipeline };
enum class Recompute : std::uint8_t { none, selective, full };
enum class ExpertTraffic : std::uint8_t { alltoall, deepep };

struct TrainingSetup {
  ModelShape model;

  std::int64_t tensor = 1;
  std::int64_t context = 1;
  std::int64_t pipeline = 1;
  std::optional<std::int64_t> data;  // Unset: as many replicas as the job's ranks make.
  // Ranks count through the first one first.
  std::vector<Dimension> order{Dimension::tensor, Dimension::context, Dimension::data,
                               Dimension::pipeline};
  std::int64_t virtual_stages = 1;         // The chunks of the model that each stage holds.
  std::vector<std::int64_t> stage_layers;  // By chunk. Empty: as equal as can be.
  // Expert layers divide a stage's ranks anew: expert tensor groups first, then expert groups.
  std::int64_t expert = 1;
  std::optional<std::int64_t> expert_tensor;  // Unset: as `tensor`.
  std::optional<bool> sequence_parallel;      // Unset: only where experts need it.
  bool sharded_optimizer = false;
  bool sharded_weights = false;
  std::optional<std::int64_t> shard_group;  // The ranks that share one copy. Unset: all replicas.

  std::int64_t microbatch_size = 1;  // In sequences.
  std::int64_t microbatches = 1;
  Recompute recompute = Recompute::none;
  std::optional<Bytes> bucket;  // Unset: Megatron-LM's.
  bool overlap = true;
  std::optional<ExpertTraffic> expert_traffic;  // Unset: DeepEP if the model limits its routing.
  std::optional<bool> expert_overlap;           // Unset: only with DeepEP.
  double teraflops = 0;                         // The TFLOP/s that one GPU achieves.

  [[nodiscard]] bool has_experts() const { return model.expert_layers() > 0; }
  [[nodiscard]] std::int64_t expert_tensor_size() const {
    return has_experts() ? expert_tensor.value_or(tensor) : tensor;
  }
  [[nodiscard]] bool splits_sequence() const {
    return tensor > 1 && sequence_parallel.value_or(has_experts());
  }
  [[nodiscard]] bool is_sharded() const { return sharded_optimizer || sharded_weights; }
  // Returns how many of the `copies` ranks that have the same weights share one copy of them.
  [[nodiscard]] std::int64_t shard_size(std::int64_t copies) const {
    return is_sharded() ? shard_group.value_or(copies) : copies;
  }
  // Whether the first and the last stage each hold the same embedding, and so sum its gradients.
  [[nodiscard]] bool stages_share_embedding() const {
    return pipeline > 1 && model.tied_embeddings && model.vocabulary > 0;
  }
  [[nodiscard]] bool uses_deepep() const {
    return expert > 1 && (expert_traffic ? expert_traffic == ExpertTraffic::deepep
                                         : model.route_limit.has_value());
  }
  // Returns how many ranks of an expert group hold each expert. DeepEP takes a token to all ranks
  // of an expert tensor group itself, where an all-to-all leaves that to an AllGather.
  [[nodiscard]] std::int64_t ranks_per_expert() const {
    return uses_deepep() ? expert_tensor_size() : 1;
  }
  // Whether a forward pass runs together with another microbatch's backward pass.
  [[nodiscard]] bool pairs_passes() const {
    return expert > 1 && expert_overlap.value_or(uses_deepep());
  }
  [[nodiscard]] std::int64_t ranks_per_replica() const { return tensor * context * pipeline; }
  [[nodiscard]] std::int64_t chunks() const { return pipeline * virtual_stages; }
};

}  // namespace fabricsim::traffic
