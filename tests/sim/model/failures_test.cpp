// Failures, against the capacity that they leave.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/sim/model/cases.h"

namespace fabricsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const std::string kFlowOverTwoSpines = clos(2, 1, 2) + flows({{0, 1, 16_MiB}});

TEST(Failure, ASlowLinkSetsThePaceUntilItsRepair) {
  const std::string yaml =
      kFlowOverTwoSpines + "failures: [{at: 0us, link: [server1, leaf1], rate: 100Gbps}]";
  EXPECT_NEAR(finish_us(run(yaml).results, 0), (4 * wire_us(16_MiB)) + 8, 1);
  EXPECT_NEAR(finish_us(run(yaml, {"failures.0.repair_at=400us"}).results, 0),
              wire_us(16_MiB) + 300 + 6, 1);
}

TEST(Failure, KnownFromTheStartLosesNothingUnderAnyRouting) {
  for (const std::string_view routing : names_of(sim::balancers())) {
    for (const char* link : {"[leaf0, spine0]", "[leaf1, spine0]", "[spine1, leaf1]"}) {
      const sim::Results results =
          run(kFlowOverTwoSpines, {fmt::format("routing={}", routing),
                                   fmt::format("failures=[{{at: 0us, link: {}}}]", link)})
              .results;
      EXPECT_EQ(results.totals.drops, 0) << routing << link;
      EXPECT_NEAR(finish_us(results, 0), wire_us(16_MiB) + 8.3, 0.1) << routing << link;
    }
  }
}

// The sender's leaf cannot see the far link, so it sprays every other packet toward it.
TEST(Failure, LosesPacketsUntilRoutesConverge) {
  for (const int delay_us : {20, 80}) {
    const sim::Results results =
        run(kFlowOverTwoSpines + "routing: spray\nfailures: [{at: 50us, link: [spine0, leaf1]}]",
            {fmt::format("fabric.convergence={}us", delay_us)})
            .results;
    const double expected = (delay_us + 2) / wire_us(4_KiB) / 2;
    EXPECT_NEAR(results.totals.retransmissions, expected, 0.15 * expected);
    EXPECT_EQ(results.totals.delivered, 16_MiB);
  }
}

TEST(Failure, StaticPathsSpreadOverTheSpinesThatAreLeft) {
  std::vector<Write> writes;
  writes.reserve(12);
  for (int host = 0; host < 12; ++host) writes.push_back({host, host + 12, 1_MiB});
  const sim::Results results =
      run(clos(2, 12, 4) + flows(writes) + "routing: static\nfailures: [{at: 0us, spine: 2}]")
          .results;
  EXPECT_NEAR(microseconds(results.end), (4 * wire_us(1_MiB)) + 8.3, 0.5);
}

TEST(Failure, OfOnePlanesLeafLeavesTheOtherPlane) {
  const std::string yaml = kFlowOverTwoSpines + "failures: [{at: 0us, leaf: 1, plane: 1}]";
  EXPECT_NEAR(finish_us(run(yaml, {"fabric.planes=2"}).results, 0), wire_us(16_MiB) + 8.3, 0.5);
  const sim::Results midway = run(yaml, {"fabric.planes=2", "failures.0.at=50us"}).results;
  EXPECT_GT(midway.totals.drops, 0);
  EXPECT_EQ(midway.totals.delivered, 16_MiB);
  const sim::Results job =
      run(clos(2, 2, 2) + "jobs: [{size: 4MiB, steps: 3}]\nfailures: [{at: 40us, leaf: 0}]",
          {"fabric.planes=2"})
          .results;
  EXPECT_EQ(job.failure, "");
}

TEST(Failure, OfACageTakesBothPlanes) {
  const std::string yaml = kFlowOverTwoSpines + "failures: [{at: 50us, cage: 1}]";
  EXPECT_THAT(run(yaml, {"fabric.planes=2"}).results.failure,
              AllOf(HasSubstr("retries were exhausted"), HasSubstr("NIC 1")));
  const sim::Results repaired = run(yaml, {"fabric.planes=2", "failures.0.repair_at=1ms"}).results;
  EXPECT_EQ(repaired.totals.delivered, 16_MiB);
  EXPECT_GT(repaired.end, 1_ms);
}

// The second flow shares only the uplink with the one to the stuck NIC.
TEST(StuckNic, HoldsBystandersUntilItsRepairOrTheWatchdog) {
  const std::string yaml = clos(2, 2, 1) + flows({{0, 2, 8_MiB}, {1, 3, 1_MiB, 100_us}}) +
                           "switch: {pfc: {xoff: 100kB}}\nfailures: [{at: 10us, stuck_nic: 2}]";
  for (const char* control : {"switch.flow_control=pfc", "switch.flow_control=credits"}) {
    const sim::Results stuck = run(yaml, {control}).results;
    EXPECT_THAT(stuck.failure, AllOf(HasSubstr("server2"), HasSubstr("stuck"))) << control;
    EXPECT_EQ(stuck.flows[1].finish, kNotReached) << control;
    const sim::Results repaired = run(yaml, {control, "failures.0.repair_at=5ms"}).results;
    EXPECT_GT(repaired.flows[1].finish, 5_ms) << control;
    EXPECT_EQ(repaired.totals.drops, 0) << control;
  }
  const sim::Results watched =
      run(yaml, {"failures.0.repair_at=5ms", "switch.pfc.watchdog=200us"}).results;
  EXPECT_GT(watched.totals.watchdog_trips, 0);
  EXPECT_EQ(watched.failure, "");
  EXPECT_LT(watched.flows[1].finish, 5_ms);
}

TEST(Deadlock, IsReportedAsItsCycleAndBrokenByTheWatchdog) {
  const std::string yaml = example("deadlock.yaml");
  for (const char* control : {"switch.flow_control=pfc", "switch.flow_control=credits"}) {
    const sim::Results results = run(yaml, {control}).results;
    EXPECT_THAT(results.failure,
                ::testing::ContainsRegex(
                    "deadlock.*leaf[0-9] uplink [0-9] .to spine[0-9]. -> spine[0-9] port [0-9]"))
        << control;
    EXPECT_EQ(results.totals.drops, 0) << control;
  }
  const sim::Results watched = run(yaml, {"switch.pfc.watchdog=200us"}).results;
  EXPECT_EQ(watched.failure, "");
  EXPECT_GT(watched.totals.watchdog_trips, 0);
  EXPECT_EQ(run(yaml, {"switch.pfc.watchdog=200ms"}).results.failure, "");
}

// The flow crosses NVLink alone, and its source hears of that one latency after its finish.
TEST(Failures, APortThatIsStillHeldAtTheEndCountsAlikeWithAnyBins) {
  const std::string yaml = R"(
fabric: {wiring: rail-only, servers: 2, gpus_per_server: 2, scale_up: {rate: 20GB/s, latency: 1us}}
flows: [{src: 1, dst: 0, size: 30000B, start: 1500ns}]
failures: [{stuck_nic: 0, at: 0ns}]
)";
  // From the PAUSE frame's arrival until the start, the sending, and NVLink there and back.
  const Time held = 1500_ns + 1500_ns + 2_us - 1_us;
  for (const std::string cells : {"series_cells=1", "series_cells=100000"}) {
    const sim::Results results = run(yaml, {cells, "switch.pfc.response_time=0ns"}).results;
    Time paused;
    for (const sim::PortRecord& port : results.ports) paused += port.counters.paused;
    EXPECT_EQ(paused, held) << cells;
  }
}

// The timeout is shorter than the round trip, so a needless copy is still queued when the flow
// ends.
TEST(Failures, APortIsHeldUntilTheWatchdogDropsTheLastPacketWithAnyBins) {
  const std::string yaml = R"(
profile: htsim
fabric: {wiring: tor, servers: 4, gpus_per_server: 1, leaf_downlinks: 4}
transport: {timeout: 3us}
switch: {pfc: {watchdog: 3us}}
flows: [{src: 0, dst: 2, size: 4096B, start: 100us}]
failures: [{stuck_nic: 2, at: 102us}]
)";
  // The PAUSE arrives at 103 us, as the copy leaves. That crosses a link, and waits for the
  // watchdog.
  const Time held = 83'200_ps + 1_us + 3_us;
  for (const std::string cells : {"series_cells=1", "series_cells=100000"}) {
    const sim::Results results = run(yaml, {cells}).results;
    Time paused;
    for (const sim::PortRecord& port : results.ports) paused += port.counters.paused;
    EXPECT_EQ(results.totals.watchdog_trips, 1);
    EXPECT_EQ(paused, held) << cells;
  }
}

}  // namespace
}  // namespace fabricsim::testing
