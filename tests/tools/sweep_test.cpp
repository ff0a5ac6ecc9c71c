#include <numbers>

#include "tests/tools/program.h"
#include "tools/analysis/statistics.h"

namespace fabricsim::testing {
namespace {

const std::string kSweep =
    "fabricsim sweep job.yaml -o out --vary fabric.wiring=rail,tor --vary "
    "fabric.oversubscription=1,2 ";

TEST(Statistics, PercentilesAreNearestRank) {
  std::vector<Time> times;
  for (int i = 200; i > 0; --i) times.push_back(1_ns * i);
  const auto spread = tools::spread_of(times);
  EXPECT_EQ(spread->mean, 100'500_ps);
  EXPECT_EQ(spread->p50, 100_ns);
  EXPECT_EQ(spread->p99, 198_ns);
  EXPECT_EQ(spread->max, 200_ns);
}

TEST(Statistics, ARatiosIntervalIsStudents) {
  // Logarithms -1, 0 and 1 have a standard deviation of 1, and t is 4.3027 at two degrees.
  const auto estimate =
      tools::estimate_ratio(std::vector{1 / std::numbers::e, 1.0, std::numbers::e});
  EXPECT_NEAR(estimate.mean, 1, 1e-12);
  EXPECT_NEAR(std::log(estimate.interval->high), 4.3027 / std::sqrt(3), 1e-4);
  EXPECT_FALSE(tools::estimate_ratio(std::vector{2.0}).interval);
}

TEST_F(Program, SweepComparesEachPointWithItsBaseline) {
  const auto study = json(kSweep + "--seeds 2 --baseline fabric.oversubscription=1");
  EXPECT_EQ(study["runs_total"], 8);
  const auto& points = study["points"];
  EXPECT_EQ(points[3]["values"],
            nlohmann::json::parse(R"({"fabric.wiring": "tor", "fabric.oversubscription": 2})"));
  EXPECT_EQ(points[3]["runs"], 2);
  EXPECT_EQ(points[2]["ratio"]["mean"], 1);
  const auto mean = [&](int point) { return points[point]["collective_ps"]["mean"].get<double>(); };
  EXPECT_NEAR(points[3]["ratio"]["mean"], mean(3) / mean(2), 0.01);
  EXPECT_EQ(json(kSweep + "--seeds 2 --baseline fabric.oversubscription=1 --jobs 1"), study);
  EXPECT_EQ(output("ls out/*.h5 | wc -l"), "8\n");
  const std::string digest =
      json("fabricsim run job.yaml --set fabric.oversubscription=2 --set seed=2")["digest"];
  EXPECT_THAT(read("out/runs.csv"), HasSubstr(".h5,tor,2,2," + digest));
  EXPECT_THAT(output(kSweep), ::testing::ContainsRegex("\nrail +1 +1/1 .* baseline "));
}

TEST_F(Program, SweepChecksEveryPointBeforeItRunsAny) {
  expect_failure(kSweep + "--vary jobs.0.size=1MiB,0B", 2,
                 "--vary 'jobs.0.size=1MiB,0B': jobs.0.size: '0B'");
  expect_failure(kSweep + "--baseline routing=ecmp", 2, "valid values: fabric.wiring=rail");
  expect_failure(kSweep + "--job other", 2, "valid jobs: train");
  EXPECT_FALSE(exists(path() / "out"));
}

TEST_F(Program, SweepKeepsFailedRunsOutOfItsMeans) {
  const auto points =
      json("fabricsim sweep job.yaml -o out --vary time_limit=1s,200us", 3)["points"];
  EXPECT_EQ(points[0]["runs_failed"], 0);
  EXPECT_EQ(points[1]["runs_failed"], 1);
  EXPECT_TRUE(points[1]["collective_ps"]["mean"].is_null());
}

}  // namespace
}  // namespace fabricsim::testing
