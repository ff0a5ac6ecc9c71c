// The schedules and the programs of training steps, without a network.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "tests/support/scenario_text.h"
#include "traffic/programs/rehearsal.h"
#include "traffic/training/schedule.h"
#include "traffic/training/training_step.h"

namespace fabricsim::testing {
namespace {

traffic::TrainingSetup setup_of(const std::string& job) {
  return scenario(fmt::format("fabric: {{servers: 1}}\njobs: [{{teraflops: 1, {}}}]", job))
      .jobs.at(0)
      .model;
}

// Runs the stages' schedules on symbolic data.
class SymbolicPipeline {
 public:
  explicit SymbolicPipeline(const traffic::TrainingSetup& setup)
      : chunks_{setup.chunks()},
        starts_{chunk_starts(setup)},
        ways_(setup.microbatches),
        chunks_passed_(setup.microbatches) {
    for (std::int64_t stage = 0; stage < setup.pipeline; ++stage) {
      stages_.push_back(schedule_of(setup, stage));
    }
  }

  // Returns the layers that each microbatch passed. A backward pass through layer n counts as -1 -
  // n.
  std::vector<std::vector<std::int64_t>> run() && {
    while (std::ranges::any_of(stages_, [&](auto& turns) { return takes_next_pass(turns); })) {
    }
    EXPECT_THAT(stages_, ::testing::Each(::testing::IsEmpty()));
    return std::move(ways_);
  }

 private:
  bool takes_next_pass(std::vector<traffic::Turn>& turns) {
    if (turns.empty()) return false;
    auto& [forward, backward] = turns.front();
    const bool is_backward = !forward;
    const auto [microbatch, chunk] = forward.value_or(backward.value_or(traffic::Pass{}));
    const bool has_input =
        chunks_passed_[microbatch] == (is_backward ? (2 * chunks_) - 1 - chunk : chunk);
    if (!has_input) return false;
    for (std::int64_t layer = 0; layer < starts_[chunk + 1] - starts_[chunk]; ++layer) {
      ways_[microbatch].push_back(is_backward ? layer - starts_[chunk + 1]
                                              : starts_[chunk] + layer);
    }
    ++chunks_passed_[microbatch];
    (is_backward ? backward : forward).reset();
    if (!backward) turns.erase(turns.begin());
    return true;
  }

  std::int64_t chunks_;
  std::vector<std::int64_t> starts_;
  std::vector<std::vector<traffic::Turn>> stages_;
  std::vector<std::vector<std::int64_t>> ways_;
  std::vector<std::int64_t> chunks_passed_;
};

TEST(TrainingProgram, EveryMicrobatchPassesEveryLayerOnceEachWayInOrder) {
  for (const auto& [layers, stages, chunks, microbatches] : {std::array{7, 1, 1, 3},
                                                             {7, 3, 1, 2},
                                                             {61, 16, 1, 20},
                                                             {11, 2, 3, 2},
                                                             {126, 16, 8, 16},
                                                             {80, 6, 5, 18}}) {
    for (const bool pairs : {false, true}) {
      const traffic::TrainingSetup setup = setup_of(
          fmt::format("model: {{layers: {}, hidden: 8, sequence: 8, experts: 2, dense_layers: 3}}, "
                      "microbatches: {}, expert_overlap: {}, "
                      "parallel: {{pipeline: {}, virtual_stages: {}, expert: 2}}",
                      layers, microbatches, pairs, stages, chunks));
      std::vector<std::int64_t> expected(std::size_t{2} * layers);
      std::iota(expected.begin(), expected.begin() + layers, 0);
      std::iota(expected.begin() + layers, expected.end(), -layers);
      EXPECT_THAT(SymbolicPipeline{setup}.run(), ::testing::Each(expected))
          << layers << ' ' << pairs;
      EXPECT_EQ(find_deadlock(training_step(setup, 4 * stages)), "") << layers << ' ' << pairs;
    }
  }
}

TEST(TrainingProgram, TheStagesAtTheEndsHaveFewerLayersUnlessTheyAreListed) {
  EXPECT_THAT(chunk_starts(
                  setup_of("model: {layers: 10, hidden: 8, sequence: 8}, parallel: {pipeline: 4}")),
              ::testing::ElementsAre(0, 2, 5, 8, 10));
  EXPECT_THAT(chunk_starts(setup_of("model: {layers: 10, hidden: 8, sequence: 8}, parallel: "
                                    "{pipeline: 3, stage_layers: [1, 7, 2]}")),
              ::testing::ElementsAre(0, 1, 8, 10));
}

// Narayanan et al., SC 2021, section 2.2: the bubble is (p - 1) / (v m) of the compute.
TEST(TrainingProgram, BubblesHaveTheirClosedForm) {
  for (const auto& [stages, chunks, microbatches] :
       {std::array{4, 1, 2}, {4, 1, 9}, {4, 2, 4}, {4, 3, 12}, {2, 6, 4}, {8, 3, 8}}) {
    const traffic::TrainingSetup setup =
        setup_of(fmt::format("model: {{layers: 24, hidden: 256, sequence: 128}}, microbatches: {}, "
                             "parallel: {{pipeline: {}, virtual_stages: {}}}",
                             microbatches, stages, chunks));
    const traffic::Rehearsal step = rehearse(training_step(setup, stages), {}, 0);
    EXPECT_EQ((step.length - step.compute) * chunks * microbatches, step.compute * (stages - 1))
        << stages << ' ' << chunks;
  }
}

// A small Llama: 4 heads of 16, and 2 for keys and values.
const std::string kSmallLlama =
    "layers: 4, hidden: 64, heads: 4, kv_heads: 2, ffn: 96, gated: true, sequence: 32";
constexpr double kAttentionWeights = 64 * (64 + 32 + 32 + 64);
constexpr double kFeedForwardWeights = 3 * 64 * 96;
constexpr double kWeights = 4 * (kAttentionWeights + kFeedForwardWeights);
constexpr double kHiddenBytes = 32 * 64 * 2;

using BytesByCall = std::map<std::string, double>;

// Returns the sizes of rank 0's calls, summed under names such as "data AllGather".
BytesByCall calls_of(const std::string& model, const std::string& keys, traffic::Rank ranks) {
  const traffic::Program program = training_step(
      setup_of(fmt::format("model: {{{}{}}}, microbatches: 2, {}", kSmallLlama, model, keys)),
      ranks);
  BytesByCall sums;
  for (const traffic::Task& task : program.script_of(0).tasks()) {
    const auto* const call = std::get_if<traffic::CollectiveCall>(&task.action);
    if (call == nullptr) continue;
    const std::string& kind =
        program.groups[program.rank_setups[0].memberships[call->membership].group].kind;
    sums[fmt::format("{} {}", kind, name_of(call->request.collective))] +=
        call->request.size.real();
  }
  return sums;
}

// Megatron-LM's core/tensor_parallel/layers.py. A layer has two linear maps that are split by
// columns and two by rows. Each of the first sums its input's gradient, and each of the second its
// output. With split sequences, the first gather their input, once more in the backward pass, and
// scatter its gradient. The second scatter their output, and gather its gradient.
TEST(TrainingProgram, TensorGroupsCarryWhatMegatronsLinearMapsDo) {
  constexpr double kEach = 2 * 4 * kHiddenBytes;
  EXPECT_EQ(calls_of("", "parallel: {tensor: 2}", 2),
            (BytesByCall{{"tensor AllReduce", 4 * kEach}}));
  EXPECT_EQ(calls_of("", "parallel: {tensor: 2, sequence: true}", 2),
            (BytesByCall{{"tensor AllGather", 6 * kEach}, {"tensor ReduceScatter", 4 * kEach}}));
  EXPECT_EQ(calls_of("", "parallel: {tensor: 2}, recompute: full", 2),
            (BytesByCall{{"tensor AllReduce", 6 * kEach}}));
}

// core/transformer/multi_latent_attention.py compresses each rank's own tokens, and gathers the
// result.
TEST(TrainingProgram, LatentAttentionGathersOnlyWhatItHasCompressed) {
  constexpr double kEach = 2 * 4 * kHiddenBytes;
  constexpr double kCompressed = kEach * (8 + 4 + 4) / 64;
  EXPECT_EQ(
      calls_of(", latent: {kv: 8, query: 4, rope: 4}", "parallel: {tensor: 2, sequence: true}", 2),
      (BytesByCall{{"tensor AllGather", (4 * kEach) + (2 * kCompressed)},
                   {"tensor ReduceScatter", (3 * kEach) + kCompressed}}));
}

// Megatron-LM's core/distributed/param_and_grad_buffer.py reduces fp32 gradients and gathers bf16
// weights, once in a step. PyTorch's FSDP gathers before each forward and each backward pass, and
// reduces after each backward pass. With replica groups, it then sums each shard among them.
TEST(TrainingProgram, DataGroupsCarryWhatMegatronsOptimizerAndFsdpDo) {
  EXPECT_EQ(calls_of("", "parallel: {}", 4), (BytesByCall{{"data AllReduce", 4 * kWeights}}));
  EXPECT_EQ(calls_of("", "parallel: {sharded_optimizer: true}", 4),
            (BytesByCall{{"data ReduceScatter", 4 * kWeights}, {"data AllGather", 2 * kWeights}}));
  BytesByCall fsdp{{"data ReduceScatter", 2 * 4 * kWeights},
                   {"data AllGather", 2 * 2 * 2 * kWeights}};
  EXPECT_EQ(calls_of("", "parallel: {sharded_weights: true}", 4), fsdp);
  fsdp["replica AllReduce"] = 2 * 4 * kWeights / 2;
  EXPECT_EQ(calls_of("", "parallel: {sharded_weights: true, shard_group: 2}", 4), fsdp);
}

// A rank passes on the keys and values of its 8 tokens three times in the forward pass. In the
// backward pass it passes on those and their gradients. Gradients are reduced over context groups
// too (get_data_parallel_group(with_context_parallel=True)).
TEST(TrainingProgram, ContextGroupsPassKeysAndValuesRound) {
  constexpr double kKeysAndValues = 8 * (32 + 32) * 2;
  EXPECT_EQ(calls_of("", "parallel: {context: 4}", 4),
            (BytesByCall{{"context SendRecv", 2 * 4 * 3 * 3 * kKeysAndValues},
                         {"data AllReduce", 4 * kWeights}}));
}

// Stage 0 sends each microbatch's activations from both of its chunks, and gets their gradients.
// Its second chunk also gets activations from the last stage, and sends gradients back. The two
// ends sum the gradients of the embedding that they share
// (core/distributed/finalize_model_grads.py).
TEST(TrainingProgram, StagesExchangeActivationsAtEveryChunksEnd) {
  EXPECT_EQ(calls_of(", vocabulary: 100", "parallel: {pipeline: 2, virtual_stages: 2}", 2),
            (BytesByCall{{"pipeline Send", 2 * 6 * kHiddenBytes},
                         {"embedding AllReduce", 100 * 64 * 4}}));
}

// core/transformer/moe/token_dispatcher.py: each of a rank's tokens goes to top_k experts and back,
// and so does its gradient. An expert tensor group gathers its ranks' tokens, and scatters the
// outputs.
TEST(TrainingProgram, ExpertGroupsCarryWhatMegatronsDispatcherDoes) {
  const std::string experts = ", experts: 8, top_k: 2, dense_layers: 1";
  constexpr double kPasses = 2 * 2 * 3;
  BytesByCall calls = calls_of(experts, "parallel: {tensor: 2, expert: 2}", 8);
  EXPECT_EQ(calls["expert AllToAll"], kPasses * 2 * 2 * kHiddenBytes / 2);
  EXPECT_EQ(calls["expert tensor AllGather"], kPasses * 2 * kHiddenBytes);
  EXPECT_EQ(calls["expert tensor ReduceScatter"], kPasses * 2 * kHiddenBytes);
  EXPECT_EQ(calls["expert data AllReduce"], 3 * 4 * kFeedForwardWeights / 2 * 4);
  // Expert groups that overlap tensor groups have whole experts.
  calls = calls_of(experts, "parallel: {tensor: 2, expert: 8, expert_tensor: 1}", 8);
  EXPECT_EQ(calls["expert AllToAll"], kPasses * 2 * 2 * kHiddenBytes / 2);
  EXPECT_FALSE(calls.contains("expert tensor AllGather") ||
               calls.contains("expert data AllReduce"));
  // DeepEP takes one copy of each token. FP8 has a scale of 4 B for 128 values.
  calls =
      calls_of(experts + ", dispatch_size: 1B", "parallel: {expert: 8}, expert_traffic: deepep", 8);
  EXPECT_EQ(calls["expert Dispatch"], kPasses * 32 * 64 * (1 + (4.0 / 128)));
  EXPECT_EQ(calls["expert Combine"], kPasses * kHiddenBytes);
}

TEST(TrainingProgram, TheOrderOfRanksCanBeChosen) {
  const traffic::Program program =
      training_step(setup_of("model: {layers: 2, hidden: 8, sequence: 8}, parallel: {tensor: 2, "
                             "pipeline: 2, order: [pipeline, data, context, tensor]}"),
                    8);
  const auto first = [&](std::string_view kind) {
    return std::ranges::find(program.groups, kind, &traffic::Program::Group::kind)->ranks;
  };
  EXPECT_THAT(first("pipeline"), ::testing::ElementsAre(0, 1));
  EXPECT_THAT(first("data"), ::testing::ElementsAre(0, 2));
  EXPECT_THAT(first("tensor"), ::testing::ElementsAre(0, 4));
}

TEST(TrainingProgram, TheRanksComputeTheModelsFlopsAndWhatTheyRecompute) {
  const auto flops = [](const std::string& keys) {
    const traffic::TrainingSetup setup = setup_of(
        "model: {preset: deepseek-v3, layers: 5}, parallel: {tensor: 2, context: 2, pipeline: 2, "
        "expert: 2}" +
        keys);
    return rehearse(training_step(setup, 8), {}, 0).compute.real() * 8 / 4096 /
           setup.model.flops_per_token();
  };
  EXPECT_NEAR(flops(""), 1, 1e-9);
  const traffic::ModelShape model = setup_of("model: {preset: deepseek-v3, layers: 5}").model;
  EXPECT_NEAR(flops(", recompute: selective"),
              1 + (5 * 4096 * 128 * (192 + 128.0) / model.flops_per_token()), 1e-9);
  EXPECT_NEAR(flops(", recompute: full"), (4 - (6 * 7168 * 129280.0 / model.flops_per_token())) / 3,
              1e-9);
}

}  // namespace
}  // namespace fabricsim::testing
