// The parts of the sampled mode, each against a formula or a plain reference.

#include <gtest/gtest.h>

#include <map>
#include <vector>

#include "scenarios/sampling/sampled_run.h"
#include "sim/base/event_queue.h"
#include "sim/base/random.h"
#include "sim/sampling/link_sharing.h"
#include "tests/support/scenario_text.h"
#include "traffic/collectives/short_call.h"
#include "traffic/programs/dependency_counts.h"

namespace fabricsim::testing {
namespace {

// Starts streams together that each take 1 ms alone, and returns when each ends, in ms. Each is a
// thousandth of a longer one, as in a sample.
std::vector<double> shared_times(const std::vector<std::vector<sim::Demand>>& demands) {
  sim::LinkSharing sharing{4, 64};
  for (const std::vector<sim::Demand>& own : demands) {
    sharing.start({}, {.demands = own, .alone_ps = 1e12, .work = 1e-3}, 0);
  }
  std::vector<double> times(demands.size());
  for (Time now = sharing.next_time(); now != kEndOfTime; now = sharing.next_time()) {
    const auto slot = sharing.step();
    if (!slot) continue;
    times[*slot] = now.real() / 1e9;
    sharing.stop(now, *slot);
  }
  return times;
}

TEST(LinkSharing, SharesALinkByWeight) {
  const std::vector<double> times = shared_times({{{0, 1e12, 3}}, {{0, 1e12, 1}}});
  EXPECT_NEAR(times[0], 4.0 / 3, 0.01);
  EXPECT_NEAR(times[1], 2, 0.01);
}

// Four streams get a quarter of link 0 each. One of them leaves the fifth three quarters of link 1.
TEST(LinkSharing, GivesOthersWhatAStreamCannotUse) {
  const sim::Demand first{0, 1e12, 1};
  const sim::Demand second{1, 1e12, 1};
  const std::vector<double> times =
      shared_times({{second}, {first, second}, {first}, {first}, {first}});
  EXPECT_NEAR(times[0], 4.0 / 3, 0.02);
  for (std::size_t stream = 1; stream < times.size(); ++stream) EXPECT_NEAR(times[stream], 4, 0.02);
}

TEST(LinkSharing, DoesNotSlowStreamsThatFitTogether) {
  EXPECT_EQ(shared_times({{{0, 4e11, 1}}, {{0, 5e11, 1}}}), (std::vector<double>{1, 1}));
}

TEST(EventQueue, GivesEventsByTimeAndThenInOrder) {
  RandomStream random{1, Purpose::sampling, {}};
  sim::EventQueue<int> queue;
  std::multimap<Time, int> expected;
  Time now;
  for (int event = 0; event < 20'000; ++event) {
    if (expected.empty() || random.chance(0.5)) {
      const Time time = now + Time{static_cast<std::int64_t>(random.below(3))};
      queue.push(time, event);
      expected.emplace(time, event);
      continue;
    }
    now = queue.next_time();
    ASSERT_EQ(now, expected.begin()->first);
    ASSERT_EQ(queue.pop(), expected.extract(expected.begin()).mapped());
  }
}

TEST(DependencyCounts, CountAsAMapDoes) {
  RandomStream random{1, Purpose::sampling, {}};
  traffic::DependencyCounts counts;
  std::map<std::uint32_t, std::uint32_t> expected;
  for (int turn = 0; turn < 20'000; ++turn) {
    const auto task = static_cast<std::uint32_t>(random.below(300));
    const std::uint32_t needed = 2 + (task % 3);
    ASSERT_EQ(counts.count(task, needed), ++expected[task] % needed == 0);
  }
}

// A ring of 64 ranks has 126 rounds, and this buffer is less than one loop of its chunks.
TEST(ShortCall, LeavesOutRoundsOfARingAndKeepsItsChunks) {
  const scenarios::Plan plan = make_plan(
      ideal_scenario("fabric: {servers: 64, gpus_per_server: 1}\njobs: [{size: 128MiB}]"));
  const traffic::CallPlan& whole = *plan.jobs[0].program->plan().calls[0].plan;
  const traffic::ShortCall part = shorten(whole, 0.1);
  EXPECT_EQ(part.plan.call.request.size, 128_MiB);
  EXPECT_DOUBLE_EQ(part.share, 13.0 / 126);
}

// Three flows take the link to one NIC in equal shares, and the longest then has it alone.
TEST(SampledMode, GivesLongFlowsTheTimesOfTheirBytesOnTheWire) {
  const scenarios::Outcome outcome =
      run("mode: sampled\n" + clos(1, 4, 1) +
          flows({{1, 0, 4096_MiB}, {2, 0, 4096_MiB}, {3, 0, 8192_MiB}}));
  const double each = microseconds(kPacket) * 1024 * 1024;
  EXPECT_NEAR(microseconds(flow_time(outcome.results.flows[0])), 3 * each, 0.03 * each);
  EXPECT_NEAR(microseconds(flow_time(outcome.results.flows[2])), 4 * each, 0.03 * each);
  EXPECT_EQ(outcome.results.totals.delivered, 16384_MiB);
  EXPECT_LT(outcome.results.totals.data_packet_hops, 2 * 4 * 1024 * 1024 / 4);
}

TEST(SampledMode, IsNoFasterThanTheLinkOfAnIncast) {
  const Time end = run("mode: sampled\n" + one_leaf_incast(15, 512_MiB)).results.end;
  const double on_the_wire = microseconds(kPacket) * 15 * 128 * 1024;
  EXPECT_GE(microseconds(end), 0.995 * on_the_wire);
  EXPECT_LE(microseconds(end), 1.05 * on_the_wire);
}

// The stuck NIC comes after the end, and so is no reason to simulate every packet.
TEST(SampledMode, HoldsALowerPriorityBackUntilTheHigherIsDone) {
  const scenarios::Plan plan =
      make_plan(scenario(clos(1, 3, 1) + flows({{1, 0, 4096_MiB}, {2, 0, 10_MiB, 1_ms}}),
                         {"flows.1.priority=1", "failures=[{at: 100s, stuck_nic: 0}]"}));
  const sim::Results results =
      scenarios::sampling::run_sampled(plan, {.run = scenarios::RunControls{}.options_for(plan, ""),
                                              .exact_seconds = 0.5,
                                              .insists = true})
          .results;
  EXPECT_GT(results.flows[1].finish.real(), 0.99 * kPacket.real() * 1024 * 1024);
}

// The flows' queue on the one uplink makes the small call several times as long.
TEST(SampledMode, ShowsASmallCallTheQueueOfLongFlows) {
  const std::string yaml =
      clos(2, 4, 1) + flows({{0, 4, 4096_MiB}, {1, 5, 4096_MiB}}) +
      "\njobs: [{placement: [2, 6], size: 1MiB, steps: 50, compute: 100us, start: 1ms}]";
  const double exact = run(yaml, {"time_limit=10ms"}).jobs[0].step_times.at(5).real();
  EXPECT_NEAR(run(yaml, {"mode=sampled", "flows.0.size=64GiB", "flows.1.size=64GiB"})
                  .jobs[0]
                  .step_times.at(5)
                  .real(),
              exact, 0.1 * exact);
}

TEST(SampledMode, StopsAtATimeLimitWithWhatHasArrived) {
  const sim::Results results =
      run("mode: sampled\ntime_limit: 100ms\n" + clos(1, 2, 1) + flows({{1, 0, 16384_MiB}}))
          .results;
  EXPECT_EQ(results.failure, "the time limit of 100 ms was reached");
  EXPECT_EQ(results.flows[0].finish, kNotReached);
  EXPECT_NEAR(results.totals.delivered.real(), 4096 * (100_ms).real() / kPacket.real(), 1e7);
}

TEST(SampledMode, SimulatesEveryPacketOfWhatItCannotSample) {
  const std::string yaml = clos(2, 2, 1) + flows({{0, 2, 1_MiB}});
  for (const auto& [set, reason] :
       {std::pair{"seed=1", "repeats too little"},
        {"failures=[{at: 0us, repair_at: 50us, stuck_nic: 2}]", "stuck NIC"},
        {"failures=[{at: 0us, cage: 2, loss: 1}]", "loses so much"},
        {"failures=[{at: 0us, spine: 0}]", "without a route"}}) {
    const scenarios::Outcome outcome = run(yaml, {"mode=sampled", set});
    EXPECT_NE(outcome.sampling.value_or(scenarios::Sampling{}).exact_because.find(reason),
              std::string::npos)
        << set;
    EXPECT_EQ(digest(outcome.results), digest(run(yaml, {set}).results)) << set;
  }
}

}  // namespace
}  // namespace fabricsim::testing
