#include "traffic/training/model_shape.h"

#include <algorithm>

namespace fabricsim::traffic {
namespace {

double as_real(std::int64_t count) { return static_cast<double>(count); }

// Returns the width of all heads' values together.
double value_width(const ModelShape& model) {
  return as_real(model.heads && model.head_size ? *model.heads * *model.head_size : model.hidden);
}

double query_width(const ModelShape& model) {
  return value_width(model) +
         (model.latent_kv ? as_real(model.heads.value_or(1) * model.latent_rope) : 0);
}

Matrices feed_forward(const ModelShape& model, std::int64_t width) {
  const double one = as_real(model.hidden) * as_real(width);
  return {.in = model.gated ? 2 * one : one, .out = one};
}

// Returns the weights in all layers' matrices, with `routed` of each layer's routed experts.
double layer_weights(const ModelShape& model, std::int64_t routed) {
  const std::int64_t with_experts = model.expert_layers();
  return (as_real(model.layers) * model.attention().total()) +
         (as_real(model.layers - with_experts) * model.dense_feed_forward().total()) +
         (as_real(with_experts) * as_real(routed + model.shared_experts) *
          model.one_expert().total());
}

double other_weights(const ModelShape& model) {
  const double norms = (2 * as_real(model.layers)) + 1;
  const double routers = as_real(model.expert_layers()) * as_real(model.experts);
  return ((norms + routers) * as_real(model.hidden)) +
         ((model.tied_embeddings ? 1 : 2) * model.embedding());
}

}  // namespace

std::int64_t ModelShape::expert_layers() const {
  if (experts == 1) return 0;
  return divide_up(layers, expert_interval) -
         divide_up(std::min(dense_layers, layers), expert_interval);
}

Matrices ModelShape::attention() const {
  const double width = as_real(hidden);
  const double out = value_width(*this) * width;
  if (!latent_kv) return {.in = width * (query_width(*this) + kv_width()), .out = out};
  const double for_queries = as_real(latent_query.value_or(hidden));
  return {.in = (for_queries * query_width(*this)) + (as_real(*latent_kv) * 2 * value_width(*this)),
          .out = out,
          .unsplit = width * as_real(latent_query.value_or(0) + *latent_kv + latent_rope),
          .compressed_width = for_queries + as_real(*latent_kv + latent_rope)};
}

Matrices ModelShape::dense_feed_forward() const { return feed_forward(*this, dense_width()); }

Matrices ModelShape::one_expert() const { return feed_forward(*this, expert_width()); }

double ModelShape::embedding() const { return as_real(hidden) * as_real(vocabulary); }

double ModelShape::kv_width() const {
  const double share = !latent_kv && heads && kv_heads ? as_real(*kv_heads) / as_real(*heads) : 1;
  return share * (query_width(*this) + value_width(*this));
}

double ModelShape::core_attention_flops() const {
  return (causal ? 1 : 2) * as_real(sequence) * (query_width(*this) + value_width(*this));
}

double ModelShape::parameters() const {
  return layer_weights(*this, experts) + other_weights(*this);
}

double ModelShape::active_parameters() const {
  return layer_weights(*this, top_k) + other_weights(*this);
}

double ModelShape::flops_per_token() const {
  return 3 * ((2 * (layer_weights(*this, top_k) + embedding())) +
              (as_real(layers) * core_attention_flops()));
}

}  // namespace fabricsim::traffic
