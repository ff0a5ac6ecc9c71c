// The connections that NCCL opens, SHARP, PAT, shared NICs and bonded NICs, against closed forms.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <set>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::Gt;
using ::testing::Lt;

constexpr double kNdrGBps = 50.0 * 4096 / 4122;

double algbw(const scenarios::Outcome& outcome) {
  return collective_of(outcome.jobs.at(0)).call.request.size.real() /
         collective_time(outcome).real() * 1000;
}

TEST(Pxn, AServersGpusShareOneConnectionForEachRemoteRankAndChannelOnAnyWiring) {
  // 32 ranks have 16 channels for sends, and 4 for each peer (graph/paths.cc).
  const std::string yaml = "fabric: {servers: 4}\njobs: [{collective: alltoall, size: 16MiB}]";
  for (const std::string wiring : {"rail", "tor"}) {
    const sim::Results results = run(yaml, {"fabric.wiring=" + wiring}).results;
    EXPECT_EQ(results.flows.size(), 32 * 3 * 4) << wiring;
    EXPECT_EQ(results.totals.delivered, 16_MiB * 24);
    for (const sim::FlowRecord& flow : results.flows) {
      EXPECT_EQ(flow.source % 8, flow.destination % 8);
    }
  }
}

TEST(Sends, RunAtTheRateOfTheirThreadBlocks) {
  // Ten ranks have two channels a peer. Each copies 128 KiB, and then posts it.
  const scenarios::Outcome outcome = run(
      "fabric: {servers: 10, gpus_per_server: 1}\nnccl: {channel_rate: 32GB/s, post_time: 12us}\n"
      "jobs: [{collective: sendrecv, size: 16MiB}]");
  EXPECT_NEAR(algbw(outcome) / (2 * 131'072 / (4096.0 + 12'000)), 1, 0.03);
}

TEST(Pat, TalksToPeersAtPowersOfTwoAndSendsWhatARingSends) {
  const std::string yaml =
      "fabric: {servers: 16, gpus_per_server: 1}\njobs: [{collective: allgather, size: 64KiB}]";
  const scenarios::Outcome pat = run(yaml, {"jobs.0.algorithm=pat"});
  std::map<std::uint32_t, Bytes> by_distance;
  for (const sim::FlowRecord& flow : pat.results.flows) {
    if (flow.bytes > 0_B) by_distance[(16 + flow.source - flow.destination) % 16] += flow.bytes;
  }
  // Each of 16 ranks sends 8, 4, 2 and 1 parts of 4 KiB.
  EXPECT_EQ(by_distance, (std::map<std::uint32_t, Bytes>{
                             {1, 512_KiB}, {2, 256_KiB}, {4, 128_KiB}, {8, 64_KiB}}));
  // It has 4 hops, where the ring has 15.
  EXPECT_LT(collective_time(pat) * 2,
            collective_time(run(yaml, {"jobs.0={algorithm: ring, protocol: simple}"})));
}

const std::string kSharpJob =
    "profile: [infiniband, ideal]\nfabric: {servers: 8, gpus_per_server: 1, leaf_downlinks: 4}\n"
    "jobs: [{algorithm: sharp, size: 32MiB}]";

TEST(Sharp, EachNicSendsTheDataOnceAndEachLeafSendsOneSumUp) {
  const scenarios::Outcome outcome = run(kSharpJob);
  EXPECT_EQ(outcome.jobs[0].bytes_per_nic, 32_MiB);
  // Eight NICs and two leaves, up and down.
  EXPECT_EQ(outcome.results.totals.delivered, 32_MiB * 10 * 2);
  EXPECT_THAT(algbw(outcome) / kNdrGBps, AllOf(Gt(0.9), Lt(1)));
}

TEST(Sharp, IsRefusedWhereTheSwitchesCannotSum) {
  EXPECT_THAT(refusal(kSharpJob, {"switch.sharp=false"}), ::testing::HasSubstr("switch.sharp"));
}

TEST(SharedNics, HalveWhatARingReachesAndLeaveNoneIdle) {
  const std::string yaml =
      "profile: [infiniband, ideal]\nfabric: {servers: 2, gpus_per_server: 4, nics_per_server: 2}\n"
      "jobs: [{algorithm: ring, protocol: simple, size: 128MiB}]";
  const scenarios::Outcome outcome = run(yaml);
  EXPECT_THAT(algbw(outcome) * 2 * 7 / 8 / (2 * kNdrGBps), AllOf(Gt(0.95), Lt(1)));
  std::set<sim::NicId> used;
  for (const sim::FlowRecord& flow : outcome.results.flows) used.insert(flow.source);
  EXPECT_EQ(used.size(), 4);
  EXPECT_THAT(refusal(yaml, {"fabric.nics_per_server=3"}), ::testing::HasSubstr("nics_per_server"));
}

const std::string kBonded =
    "profile: [infiniband, ideal]\n"
    "fabric: {servers: 4, gpus_per_server: 1, wiring: tor, dual_tor: true, leaf_downlinks: 2, "
    "link: {rate: 200Gbps}}\n";

TEST(DualTor, AQueuePairHasOneLinkAndTwoHaveBoth) {
  for (const int queue_pairs : {1, 2}) {
    const sim::Results results = run(kBonded + flows({{0, 1, 16_MiB}}),
                                     {fmt::format("transport.queue_pairs={}", queue_pairs)})
                                     .results;
    EXPECT_NEAR((16_MiB).real() / results.end.real() * 1000 / (queue_pairs * kNdrGBps / 2), 1,
                0.03);
  }
}

TEST(DualTor, AJobOutlivesOneLeafOfThePair) {
  const sim::Results results = run(kBonded +
                                   "transport: {timeout: 200us}\njobs: [{algorithm: ring, size: "
                                   "16MiB}]\nfailures: [{at: 100us, leaf: 0}]")
                                   .results;
  EXPECT_EQ(results.failure, "");
  EXPECT_EQ(results.totals.delivered, 16_MiB * 6);
}

}  // namespace
}  // namespace fabricsim::testing
