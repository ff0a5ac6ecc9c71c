#include "traffic/training/layer_work.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "traffic/job_error.h"

namespace fabricsim::traffic {
namespace {

using Works = std::vector<Work>;

void append(Works& works, const Works& more) {
  works.insert(works.end(), more.begin(), more.end());
}

class BlockMaker {
 public:
  explicit BlockMaker(const TrainingSetup& setup)
      : setup_{setup},
        model_{setup.model},
        tensor_{static_cast<double>(setup.tensor)},
        hidden_{static_cast<double>(model_.hidden)},
        tokens_{static_cast<double>(setup.microbatch_size * model_.sequence) /
                static_cast<double>(setup.context)},
        own_tokens_{setup.splits_sequence() ? tokens_ / tensor_ : tokens_} {}

  [[nodiscard]] double own_activations() const {
    return own_tokens_ * hidden_ * model_.activation_size.real();
  }

  // Each rank of a tensor group looks up the tokens of its share of the vocabulary.
  [[nodiscard]] Block embedding() const {
    Block block;
    if (model_.vocabulary == 0) return block;
    block.forward = {sum_over_tensor_group(hidden_)};
    block.backward = {gather_tokens(hidden_)};
    block.weights = {model_.embedding() / tensor_};
    return block;
  }

  [[nodiscard]] Block output() const {
    Block block;
    if (model_.vocabulary == 0) return block;
    const Matrices matrices{.in = model_.embedding()};
    block.forward = {gather_tokens(hidden_), {.flops = flops_of(matrices.in)}};
    block.backward = backward_through_input(matrices);
    if (!model_.tied_embeddings || setup_.pipeline > 1) block.weights = {matrices.in / tensor_};
    return block;
  }

  [[nodiscard]] Block attention() const {
    Works core_backward =
        setup_.recompute == Recompute::selective ? core_attention(false) : Works{};
    append(core_backward, core_attention(true));
    return split_by_tensor(model_.attention(), core_attention(false), core_backward);
  }

  [[nodiscard]] Block dense() const { return split_by_tensor(model_.dense_feed_forward(), {}, {}); }

  // Tokens go to their experts and come back, and so do their gradients
  // (Megatron-LM's core/transformer/moe/token_dispatcher.py).
  [[nodiscard]] Block experts() const {
    const Matrices one = model_.one_expert();
    const auto shared = static_cast<double>(model_.shared_experts);
    Block block = shared > 0
                      ? split_by_tensor({.in = shared * one.in, .out = shared * one.out}, {}, {})
                      : Block{};
    const auto split = static_cast<double>(setup_.expert_tensor_size());
    const double routed = own_tokens_ * static_cast<double>(model_.top_k);
    const auto among_expert_tensor = [&](Collective collective) -> Work {
      if (split == 1 || setup_.uses_deepep()) return {};
      return {
          .group = GroupRole::expert_tensor,
          .call = request_of(collective, split * routed * hidden_ * model_.activation_size.real())};
    };
    for (const auto& [works, passes] : {std::pair{&block.forward, 1}, {&block.backward, 2}}) {
      append(*works, {exchange(false),
                      among_expert_tensor(Collective::allgather),
                      {.flops = passes * 2 * routed * one.total(), .is_for_experts = true},
                      among_expert_tensor(Collective::reducescatter),
                      exchange(true)});
    }
    block.weights.push_back(hidden_ * static_cast<double>(model_.experts));  // The router.
    for (std::int64_t expert = 0; expert < model_.experts / setup_.expert; ++expert) {
      block.expert_weights.insert(block.expert_weights.end(), {one.in / split, one.out / split});
    }
    return block;
  }

 private:
  // Returns a rank's FLOPs for one product with matrices that its tensor group shares.
  [[nodiscard]] double flops_of(double weights) const { return 2 * tokens_ * weights / tensor_; }

  // `width` is the number of values that a token has.
  [[nodiscard]] Work among_tensor_group(Collective collective, double width,
                                        double flops_beside) const {
    if (setup_.tensor == 1) return {.flops = flops_beside};
    return {.flops = flops_beside,
            .call = request_of(collective, tokens_ * width * model_.activation_size.real())};
  }

  [[nodiscard]] Work gather_tokens(double width, double flops_beside = 0) const {
    return setup_.splits_sequence() ? among_tensor_group(Collective::allgather, width, flops_beside)
                                    : Work{.flops = flops_beside};
  }

  [[nodiscard]] Work sum_over_tensor_group(double width, double flops_beside = 0) const {
    return among_tensor_group(
        setup_.splits_sequence() ? Collective::reducescatter : Collective::allreduce, width,
        flops_beside);
  }

  [[nodiscard]] double input_width(const Matrices& matrices) const {
    return matrices.compressed_width.value_or(hidden_);
  }

  // The input is gathered again while its gradient is computed, and that is summed while the
  // weights' gradient is (Megatron-LM's core/tensor_parallel/layers.py).
  [[nodiscard]] Works backward_through_input(const Matrices& matrices) const {
    const double width = input_width(matrices);
    return {gather_tokens(width, flops_of(matrices.in)),
            sum_over_tensor_group(width, flops_of(matrices.in))};
  }

  // Returns a block whose two sets of matrices have some other work between them.
  [[nodiscard]] Block split_by_tensor(const Matrices& matrices, const Works& forward,
                                      const Works& backward) const {
    const double unsplit = 2 * own_tokens_ * matrices.unsplit;
    Block block;
    block.forward = {
        {.flops = unsplit}, gather_tokens(input_width(matrices)), {.flops = flops_of(matrices.in)}};
    append(block.forward, forward);
    append(block.forward, {{.flops = flops_of(matrices.out)}, sum_over_tensor_group(hidden_)});
    block.backward = {gather_tokens(hidden_), {.flops = 2 * flops_of(matrices.out)}};
    append(block.backward, backward);
    append(block.backward, backward_through_input(matrices));
    block.backward.push_back({.flops = 2 * unsplit});
    block.weights = {matrices.unsplit + (matrices.in / tensor_), matrices.out / tensor_};
    return block;
  }

  // Keys and values go round the context group while each rank attends to those that it has. In the
  // backward pass their gradients follow one turn behind, as in NVIDIA's Transformer Engine.
  [[nodiscard]] Works core_attention(bool is_backward) const {
    const std::int64_t turns = setup_.context;
    const double flops = (is_backward ? 2 : 1) * tokens_ * model_.core_attention_flops() / tensor_ /
                         static_cast<double>(turns);
    const auto holders = static_cast<double>(std::min(
        setup_.tensor, model_.latent_kv ? setup_.tensor : model_.kv_heads.value_or(setup_.tensor)));
    const double bytes = tokens_ * model_.kv_width() / holders * model_.activation_size.real();
    Works works;
    for (std::int64_t turn = 0; turn < turns; ++turn) {
      const int parts = (turn + 1 < turns ? 1 : 0) + (is_backward && turn > 0 ? 1 : 0);
      works.push_back({.flops = flops, .group = GroupRole::context});
      if (parts > 0) works.back().call = request_of(Collective::sendrecv, parts * bytes);
    }
    return works;
  }

  // Returns the dispatch, or the combine if `is_return`.
  [[nodiscard]] Work exchange(bool is_return) const {
    if (setup_.expert == 1) return {};
    const Bytes each =
        (is_return ? model_.combine_size : model_.dispatch_size).value_or(model_.activation_size);
    // Values of one byte travel with a scale of four bytes for every 128.
    const double bytes = own_tokens_ * hidden_ * (each == 1_B ? 1 + (4.0 / 128) : each.real());
    Request request =
        setup_.uses_deepep()
            ? request_of(is_return ? Collective::combine : Collective::dispatch, bytes)
            : request_of(Collective::alltoall, bytes * static_cast<double>(model_.top_k));
    request.is_return = is_return;
    return {.group = GroupRole::expert, .call = request};
  }

  const TrainingSetup& setup_;
  const ModelShape& model_;
  double tensor_;
  double hidden_;
  double tokens_;      // Of one microbatch, in a tensor group.
  double own_tokens_;  // Those that a rank holds between blocks.
};

}  // namespace

JobError too_many_operations() {
  return JobError{fmt::format(
      "a step has more than {} operations; use fewer microbatches or a larger bucket", kMaxTasks)};
}

Request request_of(Collective collective, double bytes) {
  if (bytes > kLargestMessage.real()) {
    throw JobError{fmt::format("one {} would be above the limit of 1 TiB", name_of(collective))};
  }
  return {.collective = collective, .size = Bytes{std::llround(bytes)}};
}

ModelBlocks::ModelBlocks(const TrainingSetup& setup) {
  const BlockMaker maker{setup};
  embedding = maker.embedding();
  attention = maker.attention();
  dense = maker.dense();
  if (setup.has_experts()) experts = maker.experts();
  output = maker.output();
  if (setup.pipeline > 1) {
    between_stages = request_of(Collective::send, maker.own_activations()).size;
  }
  if (setup.recompute != Recompute::full) return;
  for (Block* const block : {&dense, &experts}) {
    Works again = attention.forward;
    append(again, block->forward);
    append(again, block->backward);
    block->backward = std::move(again);
  }
}

}  // namespace fabricsim::traffic
