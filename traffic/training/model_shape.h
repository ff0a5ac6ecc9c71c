// A transformer's shape, and the weights and FLOPs that follow from it.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/units.h"

namespace fabricsim::traffic {

// The matrices of an attention or a feed-forward part, in weights. Tensor parallelism splits those
// that lead in by columns, and the one that leads out by rows.
struct Matrices {
  double in = 0;
  double out = 0;
  double unsplit = 0;  // Latent attention's compression, which each rank of a tensor group holds.
  std::optional<double> compressed_width{};  // Of what that passes on to the matrices that lead in.

  [[nodiscard]] double total() const { return in + out + unsplit; }
};

struct ModelShape {
  std::int64_t layers = 0;
  std::int64_t hidden = 0;
  std::int64_t sequence = 0;
  std::int64_t vocabulary = 0;
  bool tied_embeddings = true;

  std::optional<std::int64_t> heads;     // Unset: queries, keys and values are as wide as `hidden`.
  std::optional<std::int64_t> kv_heads;  // Unset: as `heads`.
  std::optional<std::int64_t> head_size;  // Unset: `hidden` / `heads`.
  bool causal = true;
  // Latent attention, which compresses keys and values, and perhaps queries, to these widths.
  std::optional<std::int64_t> latent_kv;
  std::optional<std::int64_t> latent_query;
  std::int64_t latent_rope = 0;  // What a head's query and key have more, for their position.

  std::optional<std::int64_t> ffn;        // Per expert. Unset: four times `hidden`.
  std::optional<std::int64_t> dense_ffn;  // Of the dense layers among expert layers. Unset: `ffn`.
  bool gated = false;
  std::int64_t experts = 1;
  std::int64_t top_k = 1;
  std::int64_t shared_experts = 0;
  std::int64_t dense_layers = 0;  // So many come before any with experts.
  std::int64_t expert_interval =
      1;  // A layer has experts only if its number is a multiple of this.
  std::optional<std::int64_t> route_limit;  // The most servers that hold one token's experts.

  // These are of one value. The last two are `activation_size` if unset.
  Bytes activation_size;
  Bytes gradient_size;
  std::optional<Bytes> dispatch_size;
  std::optional<Bytes> combine_size;

  [[nodiscard]] bool has_experts(std::int64_t layer) const {
    return experts > 1 && layer >= dense_layers && layer % expert_interval == 0;
  }
  [[nodiscard]] std::int64_t expert_layers() const;

  [[nodiscard]] std::int64_t expert_width() const { return ffn.value_or(4 * hidden); }
  [[nodiscard]] std::int64_t dense_width() const {
    return experts > 1 ? dense_ffn.value_or(expert_width()) : expert_width();
  }
  [[nodiscard]] Matrices attention() const;
  [[nodiscard]] Matrices dense_feed_forward() const;
  [[nodiscard]] Matrices one_expert() const;
  [[nodiscard]] double embedding() const;
  // Returns how many values a token's keys and values have together.
  [[nodiscard]] double kv_width() const;
  // Returns the FLOPs of one token's scores and weighted sum, in one layer's forward pass.
  [[nodiscard]] double core_attention_flops() const;

  // These count norms and routers, and no biases. The active ones are those that one token meets.
  [[nodiscard]] double parameters() const;
  [[nodiscard]] double active_parameters() const;
  // Forward and backward, without recomputation, as Megatron-LM counts them.
  [[nodiscard]] double flops_per_token() const;
};

}  // namespace fabricsim::traffic
