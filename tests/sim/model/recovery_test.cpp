// Losses that a sender cannot see, and what reordering costs.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/sim/model/cases.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;
using Recovery = ::testing::TestWithParam<std::string>;

// One packet reaches the leaf at 1.08 us and host 0 at 2.17 us. Its ACK is back at 4.17 us.
sim::Results one_packet(const std::string& recovery, const std::string& failures) {
  return run(one_leaf_incast(1, 4_KiB) + "failures: " + failures,
             {"transport.recovery=" + recovery, "transport.timeout=50us"})
      .results;
}

TEST_P(Recovery, ResendsALostLastPacketAfterTheTimeout) {
  const sim::Results results =
      one_packet(GetParam(), "[{at: 0us, repair_at: 10us, cage: 0, loss: 1}]");
  EXPECT_NEAR(finish_us(results, 0), 50 + 4.17, 0.1);
  EXPECT_EQ(results.totals.retransmissions, 1);
}

TEST_P(Recovery, DeliversOnceWhenTheAckIsLost) {
  const sim::Results results =
      one_packet(GetParam(), "[{at: 3us, repair_at: 10us, cage: 1, loss: 1}]");
  EXPECT_NEAR(finish_us(results, 0), 50 + 4.17, 0.1);
  EXPECT_EQ(results.totals.sent, 8_KiB);
  EXPECT_EQ(results.totals.delivered, 4_KiB);
}

TEST_P(Recovery, WaitsAgainAfterALostRetransmission) {
  const sim::Results results =
      one_packet(GetParam(), "[{at: 0us, repair_at: 60us, cage: 0, loss: 1}]");
  EXPECT_NEAR(finish_us(results, 0), 50 + 50 + 4.17, 0.1);
  EXPECT_EQ(results.totals.timeouts, 2);
}

TEST_P(Recovery, GivesUpAfterItsRetries) {
  const sim::Results results = one_packet(GetParam(), "[{at: 0us, cage: 0}]");
  EXPECT_THAT(results.failure, HasSubstr("retries were exhausted"));
  EXPECT_THAT(results.failure, HasSubstr("no route from NIC 1"));
  EXPECT_EQ(results.totals.retransmissions, 7);
  EXPECT_EQ(results.totals.delivered, 0_B);
}

// The first wait is 1 ms and a round trip, so the probe after 511 of them finds the link up.
TEST_P(Recovery, OnRoceWaitsTwoMillisecondsAndDoublesAndIsAsPatientAsNccl) {
  const std::string yaml = one_leaf_incast(1, 4_KiB) + "failures: [{at: 0us, cage: 0}]";
  const std::string chosen = "transport.recovery=" + GetParam();
  // 2 + 4 + ... + 256 ms, and then a round trip.
  const sim::Results repaired = run(yaml, {chosen, "failures.0.repair_at=500ms"}).results;
  EXPECT_NEAR(finish_us(repaired, 0), 510'004, 1);
  EXPECT_EQ(repaired.totals.timeout_wait, 510_ms);
  EXPECT_GT(run(yaml, {chosen}).results.end, 4290_ms * 8);
}

TEST_P(Recovery, OnInfinibandWaitsAsNcclAsksAndOverlappingWaitsCountOnce) {
  const sim::Results results =
      run(one_leaf_incast(5, 4_KiB) + "failures: [{at: 0us, cage: 0, repair_at: 1ms}]",
          {"profile=infiniband", "transport.recovery=" + GetParam()})
          .results;
  const Time asked = 4096_ns * (1 << 20);
  EXPECT_EQ(results.totals.timeouts, 5);
  EXPECT_EQ(results.totals.timeout_wait, asked);
  EXPECT_NEAR(microseconds(results.end - asked), 5, 1);
}

TEST_P(Recovery, ALossyIncastFinishesWithTheDefaultRetries) {
  const sim::Results results =
      run(one_leaf_incast(31, 2_MiB),
          {"transport.recovery=" + GetParam(), "switch={flow_control: none, buffer: 1MiB}"})
          .results;
  EXPECT_EQ(results.totals.delivered, 62_MiB);
}

TEST_P(Recovery, PacketsThatAreOnlyHeldUpCostOneProbeEach) {
  const std::string yaml = one_leaf_incast(16, 1_MiB);
  const Sets impatient{"transport={timeout: 20us, retries: 100, recovery: " + GetParam() + "}"};
  const sim::Results healthy = run(yaml, impatient).results;
  const sim::Results later = run(yaml + "failures: [{at: 10s, cage: 0}]", impatient).results;
  EXPECT_EQ(digest(later), digest(healthy));
  const sim::Results armed =
      run(yaml + "failures: [{at: 0us, cage: 0, loss: 0.000000001}]", impatient).results;
  EXPECT_GT(armed.totals.timeouts, 0);
  EXPECT_LE(armed.totals.retransmissions, armed.totals.timeouts);
  EXPECT_LE(microseconds(armed.end - healthy.end), wire_us(4_KiB * armed.totals.timeouts) + 1);
}

INSTANTIATE_TEST_SUITE_P(Both, Recovery, ::testing::Values("go-back-n", "selective"));

// The link loses what arrives in 100 ns, which is one or two packets. A round trip holds 50.
TEST(OneLoss, CostsARoundTripUnderGoBackNAndAPacketUnderSelective) {
  const std::string yaml =
      one_leaf_incast(1, 4_MiB) + "failures: [{at: 20us, repair_at: 20.1us, cage: 0, loss: 1}]";
  const sim::Results selective = run(yaml, {"transport.recovery=selective"}).results;
  EXPECT_NEAR(finish_us(selective, 0), wire_us(4_MiB) + 4.2, 0.3);
  EXPECT_THAT(selective.totals.retransmissions, ::testing::AnyOf(1, 2));
  const sim::Results go_back = run(yaml).results;
  EXPECT_NEAR(finish_us(go_back, 0), wire_us(4_MiB) + 4.2 + 4.2, 0.4);
  EXPECT_NEAR(go_back.totals.retransmissions, 51, 2);
}

TEST(RandomLoss, HitsItsShareOfPacketsOnEachLink) {
  const sim::Results results =
      run(one_leaf_incast(1, 64_MiB), {"fabric.link.loss=1%", "transport.recovery=selective"})
          .results;
  // 16,384 packets over two links: 333 are resent, with a standard deviation of 18.
  EXPECT_NEAR(results.totals.retransmissions, 333, 60);
}

TEST(Reordering, IsFreeUnderSelectiveRecoveryAndDearUnderGoBackN) {
  const std::string yaml = clos(2, 4, 4) + flows({{0, 4, 4_MiB}, {1, 5, 4_MiB}}) +
                           "routing: spray\nfailures: [{at: 0us, spine: 0, rate: 220Gbps}]";
  const sim::Results selective = run(yaml).results;
  EXPECT_GT(selective.totals.out_of_order, 0);
  EXPECT_EQ(selective.totals.retransmissions, 0);
  const sim::Results go_back = run(yaml, {"transport.recovery=go-back-n"}).results;
  EXPECT_EQ(go_back.totals.drops, 0);
  EXPECT_GT(go_back.end, selective.end * 2);
}

// One NIC of 400G over eight uplinks of 100G.
TEST(Balancing, OneFlowUsesSeveralPathsOnlyWhenSomethingSpreadsIt) {
  const auto paths = [](Sets sets) {
    sets.emplace_back("fabric.uplink.rate=100Gbps");
    const sim::Results results = run(clos(2, 1, 8) + flows({{0, 1, 8_MiB}}), sets).results;
    return 4 * wire_us(8_MiB) / (finish_us(results, 0) - 8.5);
  };
  EXPECT_NEAR(paths({}), 1, 0.01);
  EXPECT_NEAR(paths({"routing=flowlet"}), 1, 0.01);
  EXPECT_NEAR(paths({"routing=static", "transport.queue_pairs=2"}), 2, 0.02);
  EXPECT_NEAR(paths({"routing=adaptive"}), 4, 0.1);
  EXPECT_NEAR(paths({"routing=spray"}), 4, 0.1);
}

TEST(Balancing, AFlowletMovesAfterItsGap) {
  const auto spines_used = [](const std::string& gap) {
    const sim::Results results = run(clos(2, 1, 8) +
                                         "routing: flowlet\nnccl: {channels: 1}\njobs: [{size: "
                                         "1MiB, steps: 40, compute: 100us}]",
                                     {"switch.flowlet.gap=" + gap})
                                     .results;
    return std::ranges::count_if(results.ports, [&](const sim::PortRecord& port) {
      return results.node_names[port.node] == "leaf0" && port.port > 0 &&
             port.counters.tx_bytes > 512_KiB;
    });
  };
  EXPECT_EQ(spines_used("1ms"), 1);
  EXPECT_GE(spines_used("50us"), 7);
}

}  // namespace
}  // namespace fabricsim::testing
