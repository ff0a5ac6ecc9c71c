// Every kind of traffic and both models on several threads. The tsan preset looks for races in
// them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/process.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

// The digest does not cover it.
std::string explanation_of(const sim::Results& results) {
  std::string text;
  for (const auto& [step, place, lost] : results.findings.value().losses) {
    text += fmt::format("{} {} {}\n", step, lost.count(), results.findings->places[place].evidence);
  }
  for (const sim::Findings::Pause& pause : results.findings->pauses) text += pause.name + '\n';
  return text;
}

void expect_same_on_threads(const std::string& yaml, const Sets& sets = {}) {
  const sim::Results alone = run(yaml, sets).results;
  const sim::Results shared = run(yaml, sets, sim::Execution::forced(4)).results;
  EXPECT_GT(alone.totals.data_packet_hops, 100);
  EXPECT_EQ(digest(shared), digest(alone));
  EXPECT_EQ(explanation_of(shared), explanation_of(alone));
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

}  // namespace
}  // namespace fabricsim::testing
