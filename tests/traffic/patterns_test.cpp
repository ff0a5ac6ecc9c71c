// Independent traffic.
#include <cmath>
#include <map>
#include <set>

#include "tests/support/trace_files.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;
using Patterns = WithFiles;

std::vector<traffic::Flow> flows_of(
    const std::string& job,
    const std::string& fabric =
        "{servers: 4, gpus_per_server: 2, storage: {servers: 3, nics: 2}}") {
  const scenarios::Scenario typed = scenario(fmt::format("fabric: {}\njobs: [{}]", fabric, job));
  scenarios::BuiltNetwork network = build_networks(typed)[0];
  const scenarios::Workload workload =
      place_workload(typed, typed.networks[0], topology::RouteMap{network.fabric}, network);
  const std::span<const traffic::Flow> flows = workload.jobs[0].flows->flows();
  return {flows.begin(), flows.end()};
}

TEST_F(Patterns, PoissonArrivalsHaveTheirLoadAndExponentialGaps) {
  const std::vector<traffic::Flow> flows =
      flows_of("{pattern: poisson, load: 40%, size: 20kB, duration: 3ms, start: 1ms}");
  // 20 GB/s in flows of 20 kB is one in each us, from each of 8 NICs.
  EXPECT_NEAR(flows.size(), 24'000, 4 * std::sqrt(24'000));
  std::vector<Time> last(8, 1_ms);
  double long_gaps = 0;
  for (const traffic::Flow& flow : flows) {
    ASSERT_NE(flow.source / 2, flow.destination / 2);
    long_gaps += flow.start - std::exchange(last[flow.source], flow.start) > 2_us ? 1 : 0;
  }
  EXPECT_NEAR(long_gaps / static_cast<double>(flows.size()), std::exp(-2), 0.01);
}

TEST_F(Patterns, SizesFollowTheirDistributionHoweverItIsSaved) {
  for (const char* text :
       {"0 0\n1000 50\n5000 100\n", "bytes,share\r\n0,0\r\n1000,0.5\r\n5000,1"}) {
    write("sizes.txt", text);
    const auto flows =
        flows_of(fmt::format("{{pattern: poisson, load: 10%, sizes: '{}', duration: 1ms}}",
                             (path() / "sizes.txt").string()));
    double bytes = 0;
    for (const traffic::Flow& flow : flows) bytes += flow.size.real();
    const auto count = static_cast<double>(flows.size());
    EXPECT_NEAR(bytes / count, (500 + 3000) / 2.0, 40);
    EXPECT_NEAR(static_cast<double>(
                    std::ranges::count_if(flows, [](auto& flow) { return flow.size <= 3000_B; })) /
                    count,
                0.75, 0.015);
    EXPECT_NEAR(bytes / 40e6, 1, 0.04);
  }
  write("sizes.txt", "0 0\n1000 50\n");
  EXPECT_THAT(refusal(fmt::format("fabric: {{servers: 2}}\njobs: [{{pattern: poisson, load: 1, "
                                  "duration: 1ms, sizes: '{}'}}]",
                                  (path() / "sizes.txt").string())),
              HasSubstr("sizes.txt:2: the last row must reach 100"));
}

TEST_F(Patterns, InEachRoundOfAPermutationEveryNicSendsToOneOtherAndHearsFromOne) {
  std::map<Time, std::set<sim::NicId>> receivers;
  const std::vector<traffic::Flow> flows =
      flows_of("{pattern: permutation, size: 1kB, rounds: 20, interval: 1ms}");
  for (const traffic::Flow& flow : flows) {
    EXPECT_NE(flow.source, flow.destination);
    receivers[flow.start].insert(flow.destination);
  }
  EXPECT_EQ(flows.size(), 160);
  EXPECT_EQ(receivers.rbegin()->first, 19_ms);
  for (const auto& [start, nics] : receivers) EXPECT_EQ(nics.size(), 8);
}

TEST_F(Patterns, IncastAndStorageGoWhereTheyAreTold) {
  const auto text = [](const std::string& job) {
    std::string listed;
    for (const traffic::Flow& flow : flows_of(job)) {
      listed += fmt::format("{}>{}:{} ", flow.source, flow.destination, flow.size.count());
    }
    return listed;
  };
  EXPECT_EQ(text("{pattern: incast, size: 5B, target: 2, senders: 3}"), "1>2:5 0>2:5 7>2:5 ");
  EXPECT_EQ(text("{pattern: storage-read, size: 5B, gpus_per_server: 1}"),
            "8>0:5 9>2:5 10>4:5 11>6:5 ");
  EXPECT_EQ(text("{pattern: checkpoint, size: 5B, servers: 1, storage: 2, stripes: 2}"),
            "0>12:3 0>13:2 1>12:3 1>13:2 ");
}

TEST_F(Patterns, TheirTimeIsThatOfARoundAndNotOfTheWaitsBetween) {
  const scenarios::Outcome outcome =
      run("fabric: {servers: 2, gpus_per_server: 1}\njobs: [{pattern: incast, size: 4096B, rounds: "
          "3, interval: 1ms}]");
  EXPECT_EQ(outcome.jobs[0].compared_times(), std::vector{kRoundTrip});
  EXPECT_EQ(outcome.jobs[0].step_times, std::vector{2_ms + kRoundTrip});
}

TEST_F(Patterns, AreRefusedWithTheCause) {
  for (const auto& [job, message] : std::vector<std::pair<std::string, std::string>>{
           {"pattern: poisson, size: 1kB, duration: 1ms", "jobs.0.load: is missing"},
           {"pattern: poisson, size: 1B, duration: 1s, load: 1", "flows; the limit is 16777216"},
           {"pattern: checkpoint, size: 1kB", "its network has no storage"},
           {"pattern: incast, size: 1kB, target: 16", "can be 15 at most"},
           {"pattern: incast, size: 1kB, rounds: 2", "jobs.0.interval: is missing"},
           {"pattern: incast, size: 1kB, steps: 2", "unknown key 'steps'"}}) {
    EXPECT_THAT(refusal("fabric: {servers: 2}\njobs: [{" + job + "}]"), HasSubstr(message));
  }
}

}  // namespace
}  // namespace fabricsim::testing
