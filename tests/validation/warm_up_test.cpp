// Warm-up steps are held to the same steps of a run that starts cold and keeps them all.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

constexpr const char* kRingUnderEcmp = R"(
fabric: {wiring: tor, servers: 4, gpus_per_server: 4, leaf_downlinks: 4}
switch: {ecn: {kmin: 20kB, kmax: 200kB}}
jobs: [{group: same-rank, size: 2MiB, compute: 1ms, start: 300us}]
)";

TEST(WarmUp, LeadsToTheStepsThatAColdRunReachesAndEntersNoFigure) {
  for (const std::string control : {"dcqcn", "dcqcn-paper"}) {
    const auto after = [&](int warmup, int steps) {
      return run(kRingUnderEcmp, {"transport.congestion_control=" + control,
                                  fmt::format("jobs.0={{warmup: {}, steps: {}}}", warmup, steps)});
    };
    const scenarios::Outcome first = after(0, 3);
    const scenarios::Outcome all = after(0, 5);
    const scenarios::Outcome warm = after(3, 2);
    const std::vector<Time>& times = all.jobs[0].step_times;
    EXPECT_NE(times[0], times[3]);
    EXPECT_EQ(warm.jobs[0].step_times, (std::vector{times[3], times[4]})) << control;
    EXPECT_EQ(warm.jobs[0].warm_up.steps, 3);
    EXPECT_EQ(warm.results.steps.front().times.start, 300_us);
    for (const auto count : {&sim::Totals::data_packet_hops, &sim::Totals::ecn_marks}) {
      EXPECT_EQ(warm.results.totals.*count,
                all.results.totals.*count - first.results.totals.*count);
    }
  }
}

TEST(WarmUp, KeepsEachSchemeWorkingAsInALongRun) {
  for (const std::string control : {"hpcc", "nscc"}) {
    const auto mean_of_last_four = [&](int warmup) {
      const std::vector<Time> times =
          run(kRingUnderEcmp, {"transport.congestion_control=" + control,
                               fmt::format("jobs.0={{warmup: {}, steps: {}}}", warmup, 6 - warmup)})
              .jobs[0]
              .collective_times;
      return std::reduce(times.end() - 4, times.end()).real();
    };
    EXPECT_NEAR(mean_of_last_four(2) / mean_of_last_four(0), 1, 0.03) << control;
  }
}

TEST(WarmUp, FailuresCountFromTheFirstStepThatIsMeasured) {
  const sim::Results results =
      run(kRingUnderEcmp, {"transport.congestion_control=dcqcn", "jobs.0.warmup=2",
                           "failures=[{at: 1350us, cage: 0, repair_at: 1400us}]"})
          .results;
  EXPECT_TRUE(results.completed());
  EXPECT_GT(results.totals.drops, 0);
}

TEST(WarmUp, IsLeftOutWhereNothingIsKept) {
  EXPECT_EQ(run(kRingUnderEcmp).jobs[0].warm_up.steps, 0);
}

}  // namespace
}  // namespace fabricsim::testing
