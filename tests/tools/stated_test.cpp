// What the commands say of a run's fabric, placement, waits and samples.
#include <fmt/format.h>

#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

TEST_F(Program, EveryCommandStatesTheRatioAsCabled) {
  write("few.yaml",
        "fabric: {servers: 8, gpus_per_server: 2, leaf_uplinks: 2, pxn: false}\nrouting: spray\n"
        "jobs: [{collective: alltoall, size: 1MiB}]");
  EXPECT_EQ(json("fabricsim run few.yaml -o r.h5")["oversubscription"], 4);
  EXPECT_EQ(json("fabricsim compare r.h5")["points"][0]["oversubscription"], 4);
  for (const std::string command : {"run few.yaml", "run few.yaml --dry-run", "compare r.h5"}) {
    EXPECT_THAT(output("fabricsim " + command), HasSubstr("4:1"));
  }
  const auto found = json("fabricsim search few.yaml -o thin --within 20%");
  EXPECT_EQ(found["oversubscription"], 8.0 / found["leaf_uplinks"].get<double>());
  EXPECT_EQ(found["points"][0]["oversubscription"], 1);
}

TEST_F(Program, TheSummaryGivesTheWarmUpAndTheWaitForTimeouts) {
  EXPECT_THAT(
      output(
          "fabricsim run job.yaml --set transport.congestion_control=dcqcn --set jobs.0.warmup=3"),
      HasSubstr("3 steps before these"));
  const std::string flap =
      "fabricsim run job.yaml --set 'failures=[{at: 120us, cage: 0, repair_at: 200us}]'";
  EXPECT_NEAR(json(flap)["timeout_wait_ps"].get<double>(), 2e9, 0.1e9);
  EXPECT_THAT(output(flap), HasSubstr("ms was spent waiting for them"));
}

TEST_F(Program, ADryRunListsEachJobsServers) {
  const std::string line = "fabricsim run job.yaml --dry-run --set 'jobs.0.placement=[0, 1, 3]'";
  EXPECT_THAT(output(line), HasSubstr("0-1, 3\n"));
  EXPECT_EQ(json(line)["jobs"][0]["servers"], (std::vector{0, 1, 3}));
}

TEST_F(Program, ASampledTableSaysWhatShareItHolds) {
  std::ignore = output("fabricsim run job.yaml -o r.h5 --set sample_rows=48");
  const std::string slices = json("fabricsim run job.yaml")["jobs"][0]["messages"].dump();
  EXPECT_THAT(output("h5dump -a transfers/rows_in_run r.h5"), HasSubstr("(0): " + slices));
  EXPECT_THAT(output("h5dump -a transfers/share r.h5"),
              HasSubstr(fmt::format("(0): {}", 48 / std::stod(slices))));
}

TEST_F(Program, AStoredScenarioRerunsWithNoWarning) {
  const std::string first =
      "fabricsim run job.yaml -o r.h5 --set profile=infiniband --set routing=adaptive --set "
      "jobs.0.skew=1";
  EXPECT_THAT(shell(first).err, HasSubstr("has no effect"));
  const Finished again =
      shell("fabricsim export r.h5 --format scenario > s.yaml && fabricsim run s.yaml --json");
  EXPECT_EQ(again.err, "");
  EXPECT_EQ(nlohmann::json::parse(again.out)["digest"], json(first)["digest"]);
  EXPECT_THAT(read("s.yaml"),
              HasSubstr("# Had no effect, and is left at its default: jobs.0.skew"));
}

}  // namespace
}  // namespace fabricsim::testing
