// A model's step against the arithmetic of its shape.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;

// A layer has 12 x 256^2 weights. Without a mask, 128 tokens take 24 x 128 x 256^2 + 4 x 128^2 x
// 256 FLOPs in it.
const std::string kModelJob = R"(
fabric: {servers: 4, gpus_per_server: 1}
jobs:
  - model: {layers: 4, hidden: 256, sequence: 128, causal: false, gradient_size: 2B}
    teraflops: 1
    algorithm: ring)";
constexpr Time kLayerForward{218'103'808};
constexpr double kLayerGradients = 12 * 256 * 256 * 2;
constexpr double kActivations = 128 * 256 * 2;

Time without_communication(const scenarios::Outcome& outcome) {
  return outcome.jobs.at(0).step_times.at(0) - collective_time(outcome) - 2_us;
}

scenarios::StepTable step_table_of(const scenarios::Outcome& outcome) {
  return outcome.jobs.at(0)
      .training.value_or(scenarios::TrainingOutcome{})
      .step.value_or(scenarios::StepTable{});
}

std::map<std::string, std::pair<double, double>> calls_and_bytes(
    const scenarios::Outcome& outcome) {
  std::map<std::string, std::pair<double, double>> result;
  for (const traffic::KindTotals& kind : outcome.jobs.at(0).kinds) {
    result[kind.kind] = {kind.calls, kind.bytes};
  }
  return result;
}

TEST(Training, DataParallelismReducesEveryGradientOnceAndHidesAllButTheLastBucket) {
  const scenarios::Outcome outcome =
      run_ideal(kModelJob, {"jobs.0.bucket=512KiB", "jobs.0.microbatches=2"});
  EXPECT_EQ(without_communication(outcome), kLayerForward * 4 * 3 * 2);
  EXPECT_EQ(calls_and_bytes(outcome).at("data"), std::pair(12.0, 4 * kLayerGradients));
  EXPECT_EQ(outcome.results.totals.delivered.real(), 6 * 4 * kLayerGradients);
  const Time bucket = collective_time(
      run_ideal("fabric: {servers: 4, gpus_per_server: 1}\njobs: [{size: 512KiB}]"));
  EXPECT_EQ(collective_time(outcome), bucket);
  EXPECT_NEAR(
      collective_time(run_ideal(kModelJob, {"jobs.0.bucket=512KiB", "jobs.0.overlap=false"}))
              .real() /
          bucket.real(),
      12, 0.01);
}

// In the backward pass, a weight's gradient is computed while the input's gradient is summed.
TEST(Training, TensorParallelismHasFourAllReducesInEachLayerAndHidesTwo) {
  const scenarios::Outcome outcome =
      run_ideal(kModelJob, {"jobs.0.parallel.tensor=4", "jobs.0.teraflops=0.1"});
  EXPECT_EQ(without_communication(outcome), kLayerForward * 30);
  EXPECT_EQ(calls_and_bytes(outcome).at("tensor"), std::pair(16.0, 16 * kActivations));
  const scenarios::StepTable table = step_table_of(outcome);
  EXPECT_NEAR(table.kinds.at(0).exposed.real() / collective_time(outcome).real(), 1, 0.001);
  EXPECT_NEAR(table.kinds.at(0).hidden.real() / collective_time(outcome).real(), 1, 0.01);
  // With split sequences there are ten calls of half the cost, and six block.
  const scenarios::Outcome split =
      run_ideal(kModelJob, {"jobs.0.parallel={tensor: 4, sequence: true}", "jobs.0.teraflops=0.1"});
  EXPECT_EQ(split.results.totals.delivered * 8, outcome.results.totals.delivered * 10);
  EXPECT_EQ(calls_and_bytes(split).at("tensor").first, 40);
  EXPECT_NEAR(step_table_of(split).kinds.at(0).hidden.real() / collective_time(split).real(),
              4.0 / 6, 0.01);
}

TEST(Training, APipelineHasTheBubbleOfOneForwardOneBackward) {
  for (const int microbatches : {1, 3, 8}) {
    const scenarios::Outcome outcome = run_ideal(
        kModelJob,
        {"jobs.0.parallel.pipeline=4", fmt::format("jobs.0.microbatches={}", microbatches)});
    EXPECT_EQ(without_communication(outcome), kLayerForward * 3 * (microbatches + 4 - 1));
    EXPECT_EQ(outcome.results.totals.delivered.real(), 2 * 3 * microbatches * kActivations);
    const scenarios::StepTable table = step_table_of(outcome);
    EXPECT_EQ(table.compute, kLayerForward * 3 * microbatches);
    EXPECT_EQ(table.bubble, kLayerForward * 3 * (4 - 1));
    EXPECT_EQ(table.kinds.at(0).exposed + table.kinds.at(1).exposed, collective_time(outcome));
    EXPECT_EQ(table.kinds.at(0).hidden, Time{});
  }
  // Launch, a slice latency at each end, two links, and 16 packets of which one is stored once
  // more.
  EXPECT_EQ(run_ideal(kModelJob, {"jobs.0.parallel.pipeline=4"}).jobs[0].kinds.at(0).time,
            (8400_ns + 4800_ns + 2_us + (kPacket * 17)) * 6 / 4);
}

TEST(Training, ExpertsTakeFourAllToAllsInEachLayerAndTheirGradientsStayAmongTheirReplicas) {
  const auto kinds = calls_and_bytes(
      run_ideal(kModelJob, {"jobs.0.model={experts: 6, top_k: 2}", "jobs.0.parallel.expert=2"}));
  EXPECT_EQ(kinds.at("expert"), std::pair(16.0, 16 * 2 * kActivations));
  EXPECT_EQ(kinds.at("data").second, 4 * ((kLayerGradients / 3) + (6 * 256 * 2)));
  EXPECT_EQ(kinds.at("expert data").second, 4 * 3 * kLayerGradients * 2 / 3);
}

TEST(Training, ExpertTrafficHidesBehindAnotherMicrobatch) {
  const auto expert_times = [](bool overlaps) {
    return step_table_of(run_ideal(kModelJob, {"jobs.0.model={experts: 4, top_k: 2}",
                                               "jobs.0.parallel.expert=4", "jobs.0.microbatches=8",
                                               "jobs.0.teraflops=0.1",
                                               fmt::format("jobs.0.expert_overlap={}", overlaps)}))
        .kinds.at(1);
  };
  const auto blocking = expert_times(false);
  ASSERT_EQ(blocking.kind, "expert");
  EXPECT_EQ(blocking.hidden, Time{});
  // Of the 128 calls, only those of the first forward pass and the last backward pass are exposed.
  EXPECT_NEAR(expert_times(true).exposed.real() / blocking.exposed.real(), 16 / 128.0, 0.001);
}

TEST(Training, PopularExpertsComputeForLonger) {
  Sets sets{"jobs.0.model={experts: 4, top_k: 1}", "jobs.0.parallel.expert=4"};
  const Time even = without_communication(run_ideal(kModelJob, sets));
  sets.emplace_back("jobs.0.skew=1");
  // The most popular rank gets 1 / (1 + 1/2 + 1/3 + 1/4) of the tokens, in place of a quarter.
  const double experts_ps = 4 * 3 * 2 * 128 * 8.0 * 256 * 256;
  EXPECT_NEAR((without_communication(run_ideal(kModelJob, sets)) - even).real(),
              experts_ps * ((4 * 12 / 25.0) - 1), 100);
}

// Each token picks two of eight experts. It misses a server of four of them in 4/8 x 3/7 of the
// cases.
TEST(Training, DeepEpSendsATokenOnceToEachServerWhereAnAllToAllSendsItToEachExpert) {
  const auto through_nics = [](const std::string& set) {
    return run_ideal(kModelJob, {"fabric={servers: 2, gpus_per_server: 4}",
                                 "jobs.0.model={experts: 8, top_k: 2}", "jobs.0.parallel.expert=8",
                                 "jobs.0.parallel.tensor=1", set})
        .results.totals.delivered.real();
  };
  const double each_copy = 8 * 16 * kActivations;
  const double alltoall = through_nics("jobs.0.expert_traffic=alltoall");
  const double gradients = alltoall - (each_copy * 2 / 2);
  EXPECT_NEAR((through_nics("jobs.0.expert_traffic=deepep") - gradients) / each_copy,
              1 - (4.0 / 8 * 3 / 7), 1e-3);
  EXPECT_NEAR((through_nics("jobs.0.model.route_limit=1") - gradients) / each_copy, 0.5, 1e-3);
}

// Both servers' four ranks share their experts, so a token that reaches one of them reaches all.
TEST(Training, DeepEpTakesATokenToEveryRankOfAnExpertTensorGroup) {
  const scenarios::Outcome outcome = run_ideal(
      kModelJob,
      {"fabric={servers: 2, gpus_per_server: 4}", "jobs.0.model={experts: 8, top_k: 2, layers: 1}",
       "jobs.0.parallel={tensor: 4, expert: 2}", "jobs.0.expert_traffic=deepep"});
  const auto kinds = calls_and_bytes(outcome);
  EXPECT_FALSE(kinds.contains("expert tensor"));
  // The data groups have two ranks, so each sends its whole buffer.
  const double tokens = outcome.results.totals.delivered.real() - (8 * kinds.at("data").second);
  EXPECT_NEAR(tokens / (8 * 4 * kActivations / 4), 1 - (4.0 / 8 * 3 / 7), 1e-3);
}

TEST(Training, RanksCountThroughTensorThenDataThenPipeline) {
  std::map<sim::NicId, double> from_first;
  const Sets sets{"fabric.servers=9",
                  "jobs.0.parallel={tensor: 2, data: 2, pipeline: 2, sharded_optimizer: true}"};
  for (const sim::FlowRecord& flow : run_ideal(kModelJob, sets).results.flows) {
    if (flow.source == 0) from_first[flow.destination] += flow.bytes.real();
  }
  EXPECT_EQ(from_first, (std::map<sim::NicId, double>{
                            {1, 8 * kActivations}, {2, kLayerGradients}, {4, kActivations}}));
}

TEST(Training, TiedEmbeddingsCountOnce) {
  for (const auto& [tied, matrices] : {std::pair{"true", 1}, std::pair{"false", 2}}) {
    const auto kinds = calls_and_bytes(run_ideal(
        kModelJob, {fmt::format("jobs.0.model={{vocabulary: 1000, tied_embeddings: {}}}", tied)}));
    EXPECT_EQ(kinds.at("data").second, (4 * kLayerGradients) + (matrices * 1000 * 256 * 2));
  }
}

TEST(Training, AWarmUpEndsOnceTwoStepsAreEqual) {
  EXPECT_EQ(run(kModelJob, {"transport.congestion_control=dcqcn"}).jobs.at(0).warm_up.steps, 2);
}

TEST(Training, NamingTheServersThatItFillsChangesNothing) {
  Sets sets{"fabric.gpus_per_server=8", "jobs.0.parallel={tensor: 4, data: 3}"};
  const std::string unnamed = digest(run_ideal(kModelJob, sets).results);
  sets.emplace_back("jobs.0.servers=2");
  EXPECT_EQ(digest(run_ideal(kModelJob, sets).results), unnamed);
}

TEST(Training, AStragglerSetsThePaceAndIsNotBlamedOnTheNetwork) {
  const scenarios::Outcome outcome =
      run_ideal(kModelJob, {"jobs.0.straggler={rank: 2, factor: 2, delay: 1ms}"});
  EXPECT_EQ(without_communication(outcome), 1_ms + (kLayerForward * 4 * 3 * 2));
  EXPECT_NEAR(collective_time(outcome).real() / collective_time(run_ideal(kModelJob)).real(), 1,
              0.1);
}

TEST(Training, ASplitThatDoesNotFitIsRefused) {
  for (const auto& [set, message] : std::vector<std::pair<std::string, std::string>>{
           {"parallel.tensor=3",
            "the job's GPUs (4) must be a multiple of parallel.tensor x parallel.pipeline (3)"},
           {"parallel.tensor=3", "; the nearest layout that works has parallel.tensor: 4"},
           {"parallel={pipeline: 2, virtual_stages: 2}",
            "microbatches (1) must be a multiple of parallel.pipeline (2); the nearest layout that "
            "works has microbatches: 2"},
           {"parallel={pipeline: 2, stage_layers: [1, 2]}", "has 2 numbers that add up to 3"},
           {"parallel.order=[data, tensor]", "expected each of tensor, context, data and pipeline"},
           {"model={heads: 4, kv_heads: 3}", "model.kv_heads: must divide model.heads (4)"},
           {"model.kv_heads=2", "model.heads: is missing"},
           {"parallel.data=8", "its 8 ranks need 8 servers"},
           {"parallel.expert=2", "model.experts (1) must be a multiple of parallel.expert (2)"},
           {"model.top_k=2", "must be at most model.experts"},
           {"microbatches=16000000", "more than 20000000 operations"}}) {
    EXPECT_THAT(refusal(kModelJob, {"jobs.0." + set}), HasSubstr(message));
  }
}

}  // namespace
}  // namespace fabricsim::testing
