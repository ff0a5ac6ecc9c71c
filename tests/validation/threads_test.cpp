// Every kind of traffic and both models on several threads. The tsan preset looks for races in
// them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <thread>

#include "tests/support/compare_tables.h"
#include "tests/support/process.h"
#include "tests/support/scenario_text.h"
#include "tests/support/thread_ranks.h"

namespace fabricsim::testing {
namespace {

// On the threads of one process, and then on two ranks with two threads each.
void expect_same_on_threads(const std::string& yaml, const Sets& sets = {}) {
  const scenarios::Plan plan = make_plan(scenario(yaml, sets));
  const scenarios::Outcome alone = execute(plan);
  EXPECT_GT(alone.results.totals.data_packet_hops, 100);
  for (const scenarios::Outcome& shared : {execute(plan, {sim::Execution::forced(4)}),
                                           execute_on_ranks(plan, 2, sim::Execution::forced(2))}) {
    EXPECT_EQ(digest(shared.results), digest(alone.results));
    EXPECT_EQ(first_difference(alone, shared), "");
  }
}

constexpr const char* kJobs = R"(
fabric: {servers: 8, gpus_per_server: 2, leaf_downlinks: 4, oversubscription: 2}
switch: {pfc: {xoff: 20KiB, xon: 10KiB}}
jobs:
  - {name: ring, size: 256KiB, steps: 2, jitter: 1us, rank_order: shuffled}
  - {name: pairs, collective: alltoall, size: 64KiB}
  - {name: burst, pattern: incast, senders: 6, target: 0, size: 64KiB, rounds: 2, interval: 9us}
)";

TEST(Threads, RunJobsOfThePlainModel) { expect_same_on_threads(kJobs); }

TEST(Threads, RunTrainingAcrossScaleUpDomains) {
  expect_same_on_threads(R"(
profile: h100
fabric: {servers: 4, gpus_per_server: 2, leaf_downlinks: 2, scale_up: {servers: 2}}
jobs:
  - {model: {layers: 2, hidden: 128, sequence: 64}, parallel: {tensor: 2, pipeline: 2}, teraflops: 10}
)");
}

TEST(Threads, RunATraceOfSends) {
  const Scratch folder;
  std::string goal = "num_ranks 4\n";
  for (int rank = 0; rank < 4; ++rank) {
    goal += fmt::format(
        "rank {} {{\nl1: send 200000b to {} tag 0\nl2: recv 200000b from {} tag 0\n}}\n", rank,
        (rank + 1) % 4, (rank + 3) % 4);
  }
  folder.write("ring.goal", goal);
  expect_same_on_threads(clos(2, 2, 2) + fmt::format("jobs: [{{file: {}/ring.goal, format: goal}}]",
                                                     folder.path().string()));
}

TEST(Threads, RunTheFullModelThroughLossesAndFailures) {
  expect_same_on_threads(
      kJobs, {"transport={congestion_control: dcqcn, recovery: selective}", "routing=spray",
              "failures=[{at: 9us, spine: 0, repair_at: 30us}]"});
  expect_same_on_threads(kJobs, {"transport.congestion_control=hpcc", "time_limit=20500ns"});
}

// Each network keeps the leanest model that it needs, and neither changes the other's times.
TEST(Threads, RunAPlainNetworkBesideAFullOne) {
  const Sets storage{
      "networks.storage={fabric: {gpus_per_server: 1, leaf_downlinks: 4}, transport: "
      "{congestion_control: hpcc}}",
      "jobs.3={name: backup, network: storage, pattern: incast, senders: 5, target: 0, size: "
      "64KiB}"};
  expect_same_on_threads(kJobs, storage);
  const scenarios::Outcome both = run(kJobs, storage);
  EXPECT_EQ(both.results.used_plain_model, (std::vector{true, false}));
  EXPECT_EQ(both.jobs[0].step_times, run(kJobs).jobs[0].step_times);
}

// With deep buffers, switches run their windows as batches, in which queues grow and drain. At 700
// KiB they also pause, and so change between batches and single events.
TEST(Threads, RunBatchesAsTheReferenceRunsEvents) {
  for (const char* const feature : {"seed=2", "switch.pfc.xoff=700KiB", "switch.ack_class=priority",
                                    "switch.release=start", "transport.congestion_control=dcqcn"}) {
    const scenarios::Plan plan = make_plan(scenario(R"(
fabric: {wiring: tor, servers: 6, gpus_per_server: 2, leaf_downlinks: 4, leaf_uplinks: 1}
jobs: [{pattern: permutation, size: 2500kB}, {size: 100kB, warmup: 0}]
)",
                                                    {feature}));
    const scenarios::Outcome events = execute(plan, {sim::Engine::reference});
    EXPECT_EQ(first_difference(events, execute(plan)), "") << feature;
    EXPECT_EQ(first_difference(events, execute(plan, {sim::Execution::forced(2)})), "") << feature;
  }
}

TEST(Threads, RunOnePlanSeveralTimesAtOnce) {
  const scenarios::Plan plan = make_plan(scenario(kJobs, {"transport.congestion_control=dcqcn"}));
  std::string digest_there;
  std::jthread other{[&] { digest_there = digest(execute(plan).results); }};
  const std::string digest_here = digest(execute(plan).results);
  other.join();
  EXPECT_EQ(digest_there, digest_here);
}

}  // namespace
}  // namespace fabricsim::testing
