// Plain flows against closed forms. A RoCE packet of 4096 B takes 4178 B on the wire, an ACK 86 B.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

constexpr Time kAck = 1720_ps;

const std::string kOneFlow = R"(
fabric: {wiring: tor, servers: 4, gpus_per_server: 1, leaf_downlinks: 2}
flows: [{src: 0, dst: 2, size: 1MiB, start: 3us}])";

// Senders 1 to n, all to NIC 0, under one leaf.
std::string incast(int senders) {
  std::string yaml = "fabric: {wiring: tor, servers: 32, gpus_per_server: 1}\nflows:\n";
  for (int sender = 1; sender <= senders; ++sender) {
    yaml += fmt::format("- {{src: {}, dst: 0, size: 1MiB}}\n", sender);
  }
  return yaml;
}
const Sets kSmallThresholds{"switch.pfc={xoff: 60KiB, xon: 48KiB}"};

Time only_flow_time(const Sets& sets) { return flow_time(run(kOneFlow, sets).results.flows.at(0)); }

TEST(OneFlow, TakesItsPipelineTimeToThePicosecond) {
  for (const auto& [destination, links] : {std::pair{"1", 2}, std::pair{"2", 4}}) {
    const sim::Results results =
        run(kOneFlow, {fmt::format("flows.0.dst={}", destination)}).results;
    EXPECT_EQ(results.flows[0].start, 3_us);
    EXPECT_EQ(results.end, 3_us + kPacket * (256 + links - 1) + (2_us + kAck) * links);
    EXPECT_EQ(results.flows[0].switch_hops, links - 1);
    EXPECT_EQ(results.totals.data_packet_hops, 256 * links);
    EXPECT_EQ(results.totals.through_spines, links == 4 ? 1_MiB : 0_B);
  }
}

TEST(OneFlow, AShortLastPacketWaitsBehindTheFullOne) {
  const Time last = 20_ps * (100 + 82);
  EXPECT_EQ(only_flow_time({"flows.0.size=4196B"}), kPacket * 4 + last + (2_us + kAck) * 4);
}

TEST(OneFlow, PaysEachSwitchsLatencyBothWays) {
  EXPECT_EQ(only_flow_time({"switch.latency=700ns"}), only_flow_time({}) + 700_ns * 6);
}

TEST(OneFlow, LosesNoTimeToRoundingAtAnOddRate) {
  // At 3.2 Tb/s a byte takes 2.5 ps.
  EXPECT_EQ(only_flow_time({"fabric.link.rate=3.2Tbps"}), 10'445_ps * 259 + (2_us + 215_ps) * 4);
}

TEST(OneFlow, PutsHeadersAndCoalescedAcksOnTheWire) {
  for (const int every : {1, 64, 100}) {
    const sim::Results results =
        run(kOneFlow, {fmt::format("transport.ack_every={}", every)}).results;
    EXPECT_EQ(results.ports[0].counters.tx_bytes, 4178_B * 256);
    EXPECT_EQ(results.ports[2].counters.tx_bytes, 86_B * divide_up(256, every));
  }
}

TEST(Incast, DrainsAtLineRate) {
  for (const int senders : {2, 8, 31}) {
    for (const Sets& thresholds : {Sets{}, Sets{"switch.pfc={xoff: 200KiB, xon: 150KiB}"}}) {
      const sim::Results results = run(incast(senders), thresholds).results;
      EXPECT_EQ(results.end, kPacket * ((256 * senders) + 1) + (2_us + kAck) * 2);
      EXPECT_EQ(results.totals.drops, 0);
    }
  }
}

TEST(Incast, PauseFramesAreOnTheWire) {
  const sim::Results results = run(incast(8), kSmallThresholds).results;
  const sim::PortCounters& toward_sender = results.ports.at(32 + 1).counters;
  ASSERT_GT(toward_sender.pauses_sent, 0);
  EXPECT_EQ(toward_sender.tx_bytes, 86_B * 4 + 84_B * 2 * toward_sender.pauses_sent);
  EXPECT_GT(results.ports.at(1).counters.paused, results.end / 2);
}

TEST(Incast, LowPortNumbersWinNothing) {
  int first_wins = 0;
  for (int seed = 0; seed < 200; ++seed) {
    const auto flows =
        run(incast(2), {fmt::format("seed={}", seed), "flows.0.size=1B", "flows.1.size=1B"})
            .results.flows;
    first_wins += flows[0].finish < flows[1].finish ? 1 : 0;
  }
  EXPECT_NEAR(first_wins, 100, 25);
}

TEST(Incast, HeadroomBelowTheBytesInFlightDropsAndRecovers) {
  // 2 us there and back hold 100 kB.
  const sim::Results results =
      run(incast(31), {kSmallThresholds[0], "switch.pfc.headroom=80kB"}).results;
  EXPECT_GT(results.totals.drops, 0);
  EXPECT_GE(results.totals.retransmissions, results.totals.drops);
  EXPECT_EQ(results.failure, "");
}

TEST(Incast, PriorityAcksPassItsQueue) {
  // NIC 0 also sends, so its ACK comes back through the congested port.
  const Sets reverse{"flows.8={src: 0, dst: 20, size: 1B, start: 20us}"};
  const Time alone = (20_ps * 83 + kAck + 2_us) * 2;
  EXPECT_GT(flow_time(run(incast(8), reverse).results.flows[8]), alone * 10);
  EXPECT_LE(flow_time(run(incast(8), {reverse[0], "switch.ack_class=priority"}).results.flows[8]),
            alone + kPacket + kAck);
}

TEST(Oversubscription, EightDownlinksOverFourUplinksCarryHalf) {
  std::string yaml =
      "routing: static\nfabric: {wiring: tor, servers: 2, leaf_downlinks: 8, leaf_uplinks: "
      "4}\nflows:\n";
  for (int nic = 0; nic < 8; ++nic) {
    yaml += fmt::format("- {{src: {}, dst: {}, size: 4MiB}}\n", nic, nic + 8);
  }
  const Time path = kPacket * 3 + (2_us + kAck) * 4;
  EXPECT_EQ(run(yaml).results.end, kPacket * 2048 + path);
  EXPECT_EQ(run(yaml, {"fabric.leaf_uplinks=8"}).results.end, kPacket * 1024 + path);
}

TEST(TimeLimit, StopsTheRunAndKeepsWhatHappened) {
  const sim::Results results = run(kOneFlow, {"time_limit=13us"}).results;
  EXPECT_THAT(results.failure, HasSubstr("time limit of 13 us"));
  EXPECT_EQ(results.end, 13_us);
  EXPECT_EQ(results.totals.sent, 4096_B * divide_up((10_us).count(), kPacket.count()));
  EXPECT_EQ(results.flows[0].finish, kNotReached);
  EXPECT_TRUE(run(kOneFlow, {fmt::format("time_limit={}ps", (3_us + only_flow_time({})).count())})
                  .results.completed());
}

}  // namespace
}  // namespace fabricsim::testing
