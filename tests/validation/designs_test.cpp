// Traffic on the designs beyond one plane of two tiers.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr Time kPerLink = 2_us + 1720_ps;  // There, and back with the ACK.

const std::string kCrossRail = R"(
fabric: {wiring: rail-only, servers: 4, scale_up: {rate: 256GB/s}}
flows: [{src: 0, dst: 11, size: 1MiB}])";

TEST(RailOnly, CrossRailTrafficCrossesNvlinkToTheRightRail) {
  const sim::Results results = run_ideal(kCrossRail).results;
  EXPECT_EQ(results.end, 1_us + 4096_ns + kPacket * 257 + kPerLink * 2);
  EXPECT_EQ(results.ports[0].counters.tx_bytes, 0_B);
  EXPECT_EQ(results.ports[3].counters.tx_bytes, 4178_B * 256);
}

TEST(RailOnly, ALongFlowIsForwardedSliceBySlice) {
  EXPECT_EQ(run_ideal(kCrossRail, {"flows.0.size=8MiB"}).results.end,
            1_us + 4096_ns + kPacket * 2049 + kPerLink * 2);
}

TEST(RailOnly, PxnIsAnOptionOnRails) {
  EXPECT_EQ(run_ideal(kCrossRail, {"fabric.wiring=rail"}).results.totals.through_spines, 1_MiB);
  EXPECT_EQ(run_ideal(kCrossRail, {"fabric.wiring=rail", "fabric.pxn=true"})
                .results.totals.through_spines,
            0_B);
}

TEST(RailOnly, TrafficWithNoRouteIsRefusedWithThePairAndTheReason) {
  EXPECT_THAT(run_ideal(kCrossRail, {"fabric.pxn=false"}).results.failure,
              AllOf(HasSubstr("NIC 0 (server0) to NIC 11 (server1)"), HasSubstr("rails 0 and 3")));
  EXPECT_THAT(run_ideal(kCrossRail, {"fabric.leaf_downlinks=1"}).results.failure,
              AllOf(HasSubstr("rail 3 spans leaf3 and leaf11"), HasSubstr("rail_spines")));
  const sim::Results joined =
      run_ideal(kCrossRail, {"fabric.leaf_downlinks=1", "fabric.rail_spines=true"}).results;
  EXPECT_TRUE(joined.completed());
  EXPECT_EQ(joined.flows[0].switch_hops, 3);
}

TEST(ScaleUpDomain, ARackOfEighteenTraysNeedsNoNetwork) {
  const std::string yaml = R"(
fabric: {servers: 18, gpus_per_server: 4, scale_up: {servers: 18, rate: 800GB/s}}
jobs: [{size: 4GiB}])";
  const scenarios::Outcome outcome = run_ideal(yaml, {"nccl.channels=32"});
  EXPECT_EQ(outcome.results.totals.sent, 0_B);
  const double at_nvlink_rate = 2.0 * 71 / 72 * (4096_MiB).real() / 0.8;
  EXPECT_NEAR(collective_time(outcome).real() / at_nvlink_rate, 1.01, 0.01);
}

TEST(ScaleUpDomain, TheReceiverEnforcesItsOwnRate) {
  const std::string yaml = R"(
fabric: {servers: 1, pxn: true, scale_up: {rate: 256GB/s}}
flows: [{src: 1, dst: 0, size: 4MiB}, {src: 2, dst: 0, size: 4MiB}, {src: 3, dst: 0, size: 4MiB}])";
  EXPECT_EQ(run_ideal(yaml).results.end, 1_us + 4096_ns * 12);
}

TEST(Planes, AFlowUsesAllOfThem) {
  const sim::Results results =
      run_ideal("fabric: {servers: 2, planes: 2}\nflows: [{src: 0, dst: 8, size: 2MiB}]").results;
  EXPECT_EQ(results.end, kPacket * 257 + kPerLink * 2);
  for (const int port : {0, 1}) {
    EXPECT_EQ(results.ports[port].counters.tx_bytes, 4178_B * 256);
    EXPECT_EQ(results.node_names[results.ports[port].peer], fmt::format("plane{}-leaf0", port));
  }
}

TEST(ThreeTiers, RatiosMultiplyAlongAPath) {
  // Every NIC of one pod sends to the other, through 3:1 and then 2:1.
  std::string yaml = R"(
routing: static
fabric: {wiring: tor, servers: 48, gpus_per_server: 1, leaf_downlinks: 6, oversubscription: 3,
         leaves_per_pod: 4, pod_oversubscription: 2}
flows:
)";
  for (int nic = 0; nic < 24; ++nic) {
    yaml += fmt::format("- {{src: {}, dst: {}, size: 1MiB}}\n", nic, nic + 24);
  }
  const sim::Results results = run_ideal(yaml).results;
  EXPECT_EQ(results.flows[0].switch_hops, 5);
  EXPECT_EQ(results.end, kPacket * ((6 * 256) + 5) + kPerLink * 6);
}

TEST(MixedLinks, EachTierHasItsOwnRateAndLength) {
  const std::string yaml = R"(
fabric: {wiring: tor, servers: 12, leaf_downlinks: 48, oversubscription: 3, link: {rate: 100Gbps},
         uplink: {rate: 400Gbps, length: 100m}, nic_cables: {tor: 2m, rail: 30m}}
flows: [{src: 0, dst: 49, size: 4096B}])";
  const Time sending = (kPacket + 1720_ps) * (4 + 1 + 1 + 4);
  EXPECT_EQ(run_ideal(yaml).results.end, sending + 5050_ps * 2 * (2 + 100 + 100 + 2));
  EXPECT_EQ(run_ideal(yaml, {"fabric.wiring=rail"}).results.end,
            sending + 5050_ps * 2 * (30 + 100 + 100 + 30));
}

const std::string kCheckpoint = R"(
fabric: {servers: 4, storage: {servers: 1}}
networks:
  storage: {profile: htsim, fabric: {wiring: tor, gpus_per_server: 1, link: {rate: 100Gbps}, storage: {servers: 1}}}
jobs: [{size: 4MiB, group: same-rank}]
)";

TEST(Networks, StorageOnItsOwnLeavesTrainingAloneAndOnTheComputeFabricDoesNot) {
  const Time alone = collective_time(run_ideal(kCheckpoint));
  const scenarios::Outcome apart =
      run_ideal(kCheckpoint, {"flows=[{src: 0, dst: 4, size: 16MiB, network: storage}]"});
  EXPECT_EQ(collective_time(apart), alone);
  EXPECT_EQ(flow_time(apart.results.flows[0]), 80_ps * 4160 * (4096 + 3) + (2_us + 80_ps * 64) * 4);
  // The checkpoint gets one turn in three at the NIC.
  const Time shared =
      collective_time(run_ideal(kCheckpoint, {"flows=[{src: 0, dst: 32, size: 16MiB}]"}));
  EXPECT_GT(shared.real(), 1.3 * alone.real());
}

TEST(Networks, FlowsKeepTheScenariosOrder) {
  const auto flows =
      run_ideal(kCheckpoint,
                {"flows=[{src: 0, dst: 1, size: 1B, network: Storage}, {src: 0, dst: 1, size: 2B}, "
                 "{src: 0, dst: 1, size: 3B, network: storage}]"})
          .results.flows;
  ASSERT_EQ(flows.size(), 3 + 64);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(flows[i].bytes, Bytes{i + 1});
}

}  // namespace
}  // namespace fabricsim::testing
