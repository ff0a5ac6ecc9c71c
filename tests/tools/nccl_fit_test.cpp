// `nccl-tests --fit`, profiles by path, and the groups that a dry run shows.
#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

const std::string kTwoServers = "profile: infiniband\nfabric: {servers: 2, gpus_per_server: 2}\n";

TEST_F(Program, AFitFindsTheRateThatWasPlantedAndItsProfileRuns) {
  const std::string server =
      "jobs: [{collective: allgather}]\nfabric: {servers: 1, gpus_per_server: 4";
  write("one.yaml", server + "}");
  write("slow.yaml",
        server + ", scale_up: {rate: 250GB/s}}\nnccl: {nvlinks: 18, launch_latency: 15us}");
  std::ignore = output("fabricsim nccl-tests slow.yaml -b 4M -e 256M --protocol simple > slow.log");
  const std::string test = "fabricsim nccl-tests one.yaml --protocol simple --log slow.log ";
  const nlohmann::json fit = json(test + "--fit mine.yaml")["fit"];
  EXPECT_GT(fit["unfitted_error_before"], 0.2);
  EXPECT_LT(fit["unfitted_error"], 0.03);
  EXPECT_NEAR(fit["factors"]["NVLink's rate"].get<double>(), 250.0 / 367, 0.03);
  EXPECT_EQ(fit["factors"]["latency from a GPU to its NIC"], 1);
  EXPECT_LT(json(test + "--set profile=mine.yaml")["mean_absolute_error"], 0.03);
}

TEST_F(Program, AFitOverwritesNoOtherFileAndNeedsSizesToCheckItBy) {
  write("two.yaml", kTwoServers);
  std::ignore = output("fabricsim nccl-tests two.yaml -b 1K -e 4K > short.log");
  expect_failure("fabricsim nccl-tests two.yaml --log short.log --fit two.yaml", 2,
                 "holds a scenario");
  expect_failure("fabricsim nccl-tests two.yaml --log short.log --fit mine.yaml", 2,
                 "at least 5 sizes");
  expect_failure("fabricsim nccl-tests two.yaml --fit mine.yaml", 2, "--fit needs --log");
  EXPECT_EQ(read("two.yaml"), kTwoServers);
  EXPECT_FALSE(exists(path() / "mine.yaml"));
}

TEST_F(Program, AProfileFileMustHaveAKindAndKnownKeys) {
  write("two.yaml", "profile: mine.yaml\nfabric: {servers: 2}\njobs: [{size: 1KiB}]");
  write("mine.yaml", "nccl: {post_time: 1us}");
  expect_failure("fabricsim run two.yaml", 2, "kind: is missing");
  write("mine.yaml", "kind: server\nnccl: {post_tme: 1us}");
  expect_failure("fabricsim run two.yaml", 2, "mine.yaml:2");
}

TEST_F(Program, ACablingSheetOfBondedNicsRunsAsItsDesignDoes) {
  const std::string job = "\nrouting: static\njobs: [{size: 4MiB, algorithm: ring}]";
  write("design.yaml",
        "fabric: {servers: 4, gpus_per_server: 2, dual_tor: true, leaf_downlinks: 2}" + job);
  write("sheet.yaml", "fabric: {file: sheet.csv, dual_tor: true}" + job);
  std::ignore = output("fabricsim topo design.yaml --format csv > sheet.csv");
  const nlohmann::json sheet = json("fabricsim run sheet.yaml");
  EXPECT_EQ(sheet["jobs"][0]["step_ps"], json("fabricsim run design.yaml")["jobs"][0]["step_ps"]);
  EXPECT_NE(sheet["digest"],
            json("fabricsim run sheet.yaml --set fabric.dual_tor=false")["digest"]);
}

TEST_F(Program, ADryRunShowsAGroupsChannelsAsNcclPrintsThem) {
  write("big.yaml", "fabric: {servers: 16}\njobs: [{size: 256MiB}]");
  const std::string text = output("fabricsim run big.yaml --dry-run");
  EXPECT_THAT(
      text,
      HasSubstr("16 coll channels, 16 nvls channels, 16 p2p channels, 1 p2p channels per peer"));
  // 16 channels of 8 trees, each with 15 edges in both directions.
  EXPECT_THAT(text, ::testing::ContainsRegex("NVLS tree +Simple +16 +3840"));
}

}  // namespace
}  // namespace fabricsim::testing
