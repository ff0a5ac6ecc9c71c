// Buffers, classes and flow control, against their formulas.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/sim/model/cases.h"

namespace fabricsim::testing {
namespace {

// n equal queues settle where q = alpha (pool - n q).
TEST(SharedBuffer, PausesAtTheDynamicThreshold) {
  for (const double alpha : {0.125, 1.0}) {
    const sim::Results results =
        run(one_leaf_incast(4, 8_MiB), {fmt::format("switch.pfc={{alpha: {}, pool: 16MB}}", alpha)})
            .results;
    const double settled = 4 * alpha * 16e6 / (1 + (4 * alpha));
    EXPECT_GT(deepest_queue(results), settled);
    EXPECT_LT(deepest_queue(results), settled + (4 * results.ports.back().headroom.real()));
  }
}

TEST(SharedBuffer, WithoutFlowControlDropsAtTheDynamicThresholdAndTheReserve) {
  const Sets lossy{"switch={flow_control: none, buffer: 4MB, drop_alpha: 1}"};
  const sim::Results results = run(one_leaf_incast(3, 2_MiB), lossy).results;
  EXPECT_GT(results.totals.drops, 0);
  EXPECT_EQ(results.totals.pfc_pauses, 0);
  EXPECT_NEAR(deepest_queue(results), 2e6, 9000);
  // Four reserves leave a pool of 2 MB.
  EXPECT_NEAR(
      deepest_queue(
          run(one_leaf_incast(3, 2_MiB), {lossy[0], "switch.egress_reserve=500kB"}).results),
      1.5e6, 13000);
}

TEST(Classes, StrictPriorityServesTheHigherAsIfAlone) {
  const sim::Results results = run(one_leaf_incast(2, 8_MiB), {"flows.1.priority=5"}).results;
  EXPECT_NEAR(finish_us(results, 1), wire_us(8_MiB) + 4, 0.5);
  EXPECT_NEAR(finish_us(results, 0), wire_us(16_MiB) + 4, 0.5);
}

TEST(Classes, WeightsShareTheBytesAtASwitchAndAtANic) {
  for (const char* source : {"flows.1.src=2", "flows.1.src=1"}) {
    const sim::Results results =
        run(one_leaf_incast(2, 8_MiB),
            {source, "flows.1.priority=5",
             "switch={scheduling: weighted, weights: [1, 1, 1, 3, 1, 1, 1, 1]}"})
            .results;
    EXPECT_NEAR(finish_us(results, 0), (wire_us(8_MiB) * 4 / 3) + 4, 1) << source;
  }
}

// The victim shares an uplink with one of eight senders to host 8.
TEST(Classes, APauseHoldsOnlyItsOwnPriority) {
  std::vector<Write> writes{{1, 16, 4_MiB, 40_us}, {0, 8, 4_MiB}};
  for (int source = 9; source < 16; ++source) writes.push_back({source, 8, 4_MiB});
  const std::string yaml = clos(3, 8, 1) + flows(writes) + "switch: {pfc: {xoff: 200kB}}";
  const double held = microseconds(flow_time(run(yaml).results.flows[0]));
  const double free = microseconds(flow_time(run(yaml, {"flows.0.priority=0"}).results.flows[0]));
  EXPECT_GT(held, 5 * wire_us(4_MiB));
  EXPECT_NEAR(free, (wire_us(4_MiB) * 8 / 7) + 8, 6);
}

TEST(Credits, AllowOneBufferPerRoundTrip) {
  const std::string yaml = "profile: infiniband\n" + one_leaf_incast(1, 4_MiB);
  const double packet_us = 4122 * 8 / 400e3;
  EXPECT_NEAR(finish_us(run(yaml).results, 0), (1025 * packet_us) + 4, 0.01);
  // Four packets of 65 blocks. A credit is back after the cable twice and two sendings.
  EXPECT_NEAR(finish_us(run(yaml, {"switch.credits=16640B"}).results, 0),
              (256 * (2 + (2 * packet_us))) + 2, 1);
}

TEST(Credits, HoldAnIncastWithNoPauseAndNoDrop) {
  const sim::Results results =
      run(one_leaf_incast(8, 1_MiB), {"profile=[infiniband, quantum2]", "switch.latency=0ns"})
          .results;
  EXPECT_EQ(results.totals.pfc_pauses + results.totals.drops, 0);
  EXPECT_LE(deepest_queue(results), 8 * 131'072);
  EXPECT_NEAR(microseconds(results.end), (8 * 256 * 4122 * 8 / 400e3) + 4, 0.5);
}

// Two senders of S bytes each build a queue of S.
TEST(Marking, BeginsAtAThresholdThatScalesWithThePortsRate) {
  const auto marks = [](const std::string& rate, Bytes size) {
    return run(one_leaf_incast(2, size),
               {"fabric.link.rate=" + rate, "transport.congestion_control=dcqcn",
                "switch.ecn={kmin: 100kB, kmax: 100kB, for_rate: 100Gbps}"})
        .results.totals.ecn_marks;
  };
  EXPECT_EQ(marks("100Gbps", 90'000_B), 0);
  EXPECT_GT(marks("100Gbps", 300'000_B), 0);
  EXPECT_EQ(marks("400Gbps", 380'000_B), 0);
  EXPECT_GT(marks("400Gbps", 1'200'000_B), 0);
}

TEST(Profiles, WarnWhereTheirHeadroomIsTooSmallForTheLinks) {
  const auto notes = [](const std::string& rate) {
    return build_networks(scenario(one_leaf_incast(2, 1_B),
                                   {"profile=ns3-hpcc", "fabric.link.rate=" + rate}))[0]
        .notes;
  };
  EXPECT_THAT(notes("100Gbps"), ::testing::IsEmpty());
  EXPECT_THAT(notes("400Gbps"), ::testing::ElementsAre(::testing::HasSubstr("PFC may drop")));
}

TEST(Profiles, EachRunsAnIncastWithoutLossUnderEachCongestionControl) {
  for (const std::string profile :
       {"infiniband", "tomahawk5", "spectrum4", "quantum2", "ns3-hpcc"}) {
    for (const std::string_view control : names_of(sim::congestion_controls())) {
      const sim::Results results =
          run(one_leaf_incast(4, 512_KiB),
              {"profile=" + profile, fmt::format("transport.congestion_control={}", control)})
              .results;
      EXPECT_EQ(results.totals.delivered, 2_MiB) << profile << ' ' << control;
      EXPECT_EQ(results.totals.drops, 0) << profile << ' ' << control;
    }
  }
}

}  // namespace
}  // namespace fabricsim::testing
