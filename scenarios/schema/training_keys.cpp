// The keys of a model job (docs/guide/training.md).
#include <algorithm>

#include "scenarios/schema/keys.h"
#include "scenarios/schema/named_models.h"
#include "scenarios/schema/traffic_parsers.h"
#include "traffic/programs/program.h"

namespace fabricsim::scenarios {
namespace {

using Setup = traffic::TrainingSetup;
using Model = traffic::ModelShape;
constexpr auto kSetup = &JobSpec::model;
constexpr auto kShape = &Setup::model;

ValueParser<std::int64_t> degree() { return integer(1, traffic::kMaxRanks); }
ValueParser<Bytes> value_size() { return size(1_B, 8_B); }

ValueParser<std::vector<traffic::Dimension>> order_parser() {
  using enum traffic::Dimension;
  static const std::vector all{tensor, context, data, pipeline};
  const auto names = list_of(one_of<traffic::Dimension>(
      {{"tensor", tensor}, {"context", context}, {"data", data}, {"pipeline", pipeline}}));
  return {"a list of tensor, context, data and pipeline", [=](const Value& value) {
            auto order = names.read(value);
            if (!std::ranges::is_permutation(order, all)) {
              throw BadValue{
                  "expected each of tensor, context, data and pipeline once, such as [tensor, "
                  "context, pipeline, data]"};
            }
            return order;
          }};
}

void add_attention_keys(KeyTable<JobSpec>& keys) {
  keys.add("model.heads", kUnset, integer(1, 1 << 16),
           "Of attention. Default: queries, keys and values are as wide as `hidden`.", kSetup,
           kShape, &Model::heads)
      .add("model.kv_heads", kUnset, integer(1, 1 << 16),
           "For grouped-query attention. Default: `heads`.", kSetup, kShape, &Model::kv_heads)
      .add("model.head_size", kUnset, integer(1, 1 << 16), "Default: `hidden` / `heads`.", kSetup,
           kShape, &Model::head_size)
      .add("model.causal", "true", flag(),
           "A token attends only to those before it, which halves attention's FLOPs.", kSetup,
           kShape, &Model::causal)
      .add("model.latent.kv", kUnset, positive_integer(),
           "For latent attention, the width to which keys and values are compressed.", kSetup,
           kShape, &Model::latent_kv)
      .add("model.latent.query", kUnset, positive_integer(),
           "The same for queries. Default: they are not compressed.", kSetup, kShape,
           &Model::latent_query)
      .add("model.latent.rope", "0", integer(0, 1 << 16),
           "What each head's query and key have more, for their position.", kSetup, kShape,
           &Model::latent_rope);
}

void add_expert_keys(KeyTable<JobSpec>& keys) {
  keys.add("model.experts", "1", degree(), "Routed experts per layer. With 1, the model is dense.",
           kSetup, kShape, &Model::experts)
      .add("model.top_k", "1", integer(1, 1024), "Routed experts per token.", kSetup, kShape,
           &Model::top_k)
      .add("model.shared_experts", "0", count_from_zero(),
           "Further experts, which every token passes on its own rank.", kSetup, kShape,
           &Model::shared_experts)
      .add("model.dense_layers", "0", count_from_zero(),
           "So many layers at the start have no experts.", kSetup, kShape, &Model::dense_layers)
      .add("model.expert_interval", "1", positive_integer(),
           "A layer has experts only if its number, from 0, is a multiple of this.", kSetup, kShape,
           &Model::expert_interval)
      .add("model.dense_ffn", kUnset, positive_integer(),
           "The feed-forward width of the layers without experts. Default: `ffn`.", kSetup, kShape,
           &Model::dense_ffn)
      .add("model.route_limit", kUnset, degree(),
           "The most servers that hold one token's experts. Default: no limit.", kSetup, kShape,
           &Model::route_limit)
      .add("model.dispatch_size", kUnset, value_size(),
           "Of one value on its way to an expert. Default: `activation_size`.", kSetup, kShape,
           &Model::dispatch_size)
      .add("model.combine_size", kUnset, value_size(),
           "Of one value on its way back. Default: `activation_size`.", kSetup, kShape,
           &Model::combine_size);
}

void add_shape_keys(KeyTable<JobSpec>& keys) {
  keys.add("model.preset", kUnset, model_name_parser(),
           "Gives the keys below their defaults. `model: NAME` is short for it.", &JobSpec::preset)
      .add("model.file", kUnset, file_path(),
           "A Hugging Face `config.json`, or a YAML file of the keys below, in place of `preset`.")
      .add("model.layers", kRequired, positive_integer(),
           "Each is attention and a feed-forward part.", kSetup, kShape, &Model::layers)
      .add("model.hidden", kRequired, positive_integer(), "The width of the activations.", kSetup,
           kShape, &Model::hidden)
      .add("model.ffn", kUnset, positive_integer(),
           "The feed-forward width, per expert. Default: 4 x `hidden`.", kSetup, kShape,
           &Model::ffn)
      .add("model.gated", "false", flag(),
           "The feed-forward part has three matrices, as in SwiGLU, and not two.", kSetup, kShape,
           &Model::gated)
      .add("model.sequence", kRequired, positive_integer(), "Tokens.", kSetup, kShape,
           &Model::sequence)
      .add("model.vocabulary", "0", count_from_zero(), "With 0, the embeddings are left out.",
           kSetup, kShape, &Model::vocabulary)
      .add("model.tied_embeddings", "true", flag(),
           "Input and output share one matrix, as in GPT-3. Llama has two.", kSetup, kShape,
           &Model::tied_embeddings);
  add_attention_keys(keys);
  add_expert_keys(keys);
  keys.add("model.activation_size", "2B", value_size(), "Of one activation or weight.", kSetup,
           kShape, &Model::activation_size)
      .add("model.gradient_size", "4B", value_size(),
           "Of one gradient, as it is reduced. The default is Megatron-LM's.", kSetup, kShape,
           &Model::gradient_size);
}

void add_parallel_keys(KeyTable<JobSpec>& keys) {
  keys.add("parallel.tensor", "1", degree(), "Ranks that share each layer.", kSetup, &Setup::tensor)
      .add("parallel.context", "1", degree(), "Ranks that share each sequence.", kSetup,
           &Setup::context)
      .add("parallel.pipeline", "1", degree(), "Stages.", kSetup, &Setup::pipeline)
      .add("parallel.data", kUnset, degree(), "Replicas. Default: as many as the job's GPUs make.",
           kSetup, &Setup::data)
      .add("parallel.order", kUnset, order_parser(),
           "Ranks count through the first one first. Default: `[tensor, context, data, pipeline]`.",
           kSetup, &Setup::order)
      .add("parallel.virtual_stages", "1", integer(1, 1024),
           "The chunks of the model that each stage holds, interleaved.", kSetup,
           &Setup::virtual_stages)
      .add("parallel.stage_layers", kUnset, list_of(count_from_zero()),
           "The layers of each chunk, in the model's order. Default: as equal as can be.", kSetup,
           &Setup::stage_layers)
      .add("parallel.expert", "1", degree(), "Ranks among which the experts are shared out.",
           kSetup, &Setup::expert)
      .add("parallel.expert_tensor", kUnset, degree(),
           "Ranks that share each expert. Default: `tensor`.", kSetup, &Setup::expert_tensor)
      .add("parallel.sequence", kUnset, flag(),
           "A tensor group also splits the tokens, and gathers and scatters in place of AllReduce. "
           "Default: only with experts, which need it.",
           kSetup, &Setup::sequence_parallel)
      .add("parallel.sharded_optimizer", "false", flag(),
           "Gradients take ReduceScatter, and weights AllGather (ZeRO-1).", kSetup,
           &Setup::sharded_optimizer)
      .add("parallel.sharded_weights", "false", flag(),
           "Each layer's weights are gathered when they are needed (FSDP).", kSetup,
           &Setup::sharded_weights)
      .add("parallel.shard_group", kUnset, degree(),
           "The ranks that share one copy of what is sharded. Default: `data` x `context`.", kSetup,
           &Setup::shard_group);
}

}  // namespace

void add_training_keys(KeyTable<JobSpec>& keys) {
  using traffic::ExpertTraffic;
  using traffic::Recompute;
  keys.begin_group(KeyGroup::model_jobs);
  add_shape_keys(keys);
  add_parallel_keys(keys);
  keys.add("microbatch_size", "1", positive_integer(), "Sequences.", kSetup,
           &Setup::microbatch_size)
      .add("microbatches", "1", positive_integer(), "Per step and replica.", kSetup,
           &Setup::microbatches)
      .add("recompute", "none",
           one_of<Recompute>({{"none", Recompute::none},
                              {"selective", Recompute::selective},
                              {"full", Recompute::full}}),
           "What the backward pass computes again: nothing, attention's scores, or each layer.",
           kSetup, &Setup::recompute)
      .add("bucket", kUnset, size(1_KiB, traffic::kLargestMessage),
           "Gradients per collective. Default: Megatron-LM's.", kSetup, &Setup::bucket)
      .add("overlap", "true", flag(),
           "Gradients are reduced, and weights gathered, while compute goes on.", kSetup,
           &Setup::overlap)
      .add("expert_traffic", kUnset,
           one_of<ExpertTraffic>(
               {{"alltoall", ExpertTraffic::alltoall}, {"deepep", ExpertTraffic::deepep}}),
           "How tokens reach their experts. Default: `deepep` with `model.route_limit`, and else "
           "`alltoall`.",
           kSetup, &Setup::expert_traffic)
      .add("expert_overlap", kUnset, flag(),
           "One microbatch computes while another's tokens travel. Default: only with `deepep`.",
           kSetup, &Setup::expert_overlap)
      .add("teraflops", kRequired, real(0.001, 1e9),
           "What one GPU reaches while it computes. It sets all compute times.", kSetup,
           &Setup::teraflops);
}

}  // namespace fabricsim::scenarios
