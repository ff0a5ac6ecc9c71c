// `run --dry-run`, jobs that share a fabric, and `nccl-tests`.
#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

using ::testing::Not;

TEST_F(Program, ADryRunShowsWhatWasReadAndWritesNothing) {
  write("t.goal",
        "num_ranks 2\nrank 0 {\ncalc 70\nsend 4096000b to 1\n}\nrank 1 {\nrecv 4096000b from 0\n}");
  write("t.yaml", "fabric: {servers: 2}\njobs: [{file: t.goal, servers: 2, steps: 3}]");
  EXPECT_THAT(output("fabricsim run t.yaml --dry-run -o t.h5"),
              HasSubstr("1 operation of 4096000 B (3.906 MiB), and 70 ns of compute"));
  EXPECT_FALSE(exists(path() / "t.h5"));
  const nlohmann::json preview = json("fabricsim run t.yaml --dry-run");
  EXPECT_EQ(preview["jobs"][0]["ranks"], 2);
  EXPECT_EQ(preview["estimated_hops"], 3 * 1000 * 2);
  EXPECT_EQ(json("fabricsim run t.yaml")["data_packet_hops"], 3 * 1000 * 2);
  expect_failure("fabricsim run t.yaml -o t.goal", 2, "is an input of this run");
}

TEST_F(Program, TwoJobsThatShareALinkEachTakeTwiceAsLongAsAlone) {
  write("two.yaml",
        "fabric: {servers: 3, gpus_per_server: 1}\njobs:\n"
        "  - {pattern: incast, size: 8MiB, placement: [0, 1]}\n  - {pattern: incast, size: 8MiB, "
        "placement: [0, 2]}");
  const nlohmann::json summary = json("fabricsim run two.yaml -o two.h5");
  for (const nlohmann::json& job : summary["jobs"]) {
    // 2,048 packets, one more to store and forward, and four links.
    EXPECT_NEAR(job["alone_ps"].get<double>(), (2049 * 83'560.0) + 4e6, 1e4);
    EXPECT_NEAR(job["slowdown_by_sharing"].get<double>(), 2, 0.03);
  }
  EXPECT_THAT(output("fabricsim export two.h5 --table jobs"),
              HasSubstr(summary["jobs"][0]["alone_ps"].dump()));
  EXPECT_THAT(output("fabricsim run two.yaml --no-alone"), Not(HasSubstr("alone")));
}

TEST_F(Program, AModelsTimesByKindOfGroupAreStored) {
  write("m.yaml",
        "fabric: {servers: 1, gpus_per_server: 2}\njobs: [{model: {layers: 1, hidden: 64, "
        "sequence: 8}, parallel: {tensor: 2}, teraflops: 1}]");
  const nlohmann::json job = json("fabricsim run m.yaml -o m.h5")["jobs"][0];
  EXPECT_THAT(output("fabricsim export m.h5 --table group_kinds"),
              HasSubstr("job0,tensor,4096," + job["group_kinds"][0]["time_ps"].dump()));
  EXPECT_THAT(output("fabricsim export m.h5 --table steps"),
              HasSubstr("," + job["exposed_ps"]["mean"].dump()));
  EXPECT_THAT(output("fabricsim export m.h5 --table step_parts"),
              HasSubstr("job0,tensor," + job["step_parts"]["exposed_ps"]["tensor"].dump()));
  EXPECT_EQ(job["parameters"], (12 * 64 * 64) + (3 * 64));
  EXPECT_DOUBLE_EQ(job["tokens_per_s"].get<double>(), 8e12 / job["step_ps"]["mean"].get<double>());
}

TEST_F(Program, NcclTestsPrintsATableThatItReadsBackAsALog) {
  const std::string table =
      output("fabricsim nccl-tests job.yaml -b 64K -e 1M -f 4 --algorithm ring | tee ours.log");
  EXPECT_THAT(table, HasSubstr("       65536         16384     float     sum      -1"));
  const nlohmann::json again =
      json("fabricsim nccl-tests job.yaml --log ours.log --algorithm ring");
  ASSERT_EQ(again["rows"].size(), 3);
  EXPECT_LT(again["mean_absolute_error"], 0.001);
  EXPECT_EQ(
      again["rows"][2]["time_ps"],
      json("fabricsim run job.yaml --set jobs.0.steps=1")["jobs"][0]["collective_ps"]["mean"]);
}

TEST_F(Program, NcclTestsTakesTheTestAndTheRanksFromALog) {
  write("bare.yaml", "fabric: {servers: 4}");
  const std::string ranks =
      "[1,0]<stdout>:#  Rank  0 Group  0 Pid 1 on a device  0 [0x00] GPU\r\n[1,0]<stdout>:#  Rank  "
      "1 Group  0 Pid 1 on b device  0 [0x00] GPU\r\nb:1:1 [0] NCCL INFO ready\r\n";
  const std::string rows =
      "[1,0]<stdout>:  0 0 float none -1 1.5 0.00 0.00 0 1.5 0.00 0.00 0\r\n[1,0]<stdout>:  100000 "
      "12500 float none -1 50.0 2.00 1.00 0 49.0 2.04 1.02 0\r\n";
  write("named.log", "# Collective test starting: all_gather_perf\n" + ranks + rows);
  const nlohmann::json table = json("fabricsim nccl-tests bare.yaml --log named.log");
  EXPECT_EQ(table["collective"], "AllGather");
  EXPECT_EQ(table["ranks"], 2);
  EXPECT_EQ(table["rows"][0]["measured_busbw_GBps"], 1);
  EXPECT_DOUBLE_EQ(table["rows"][0]["error"], table["rows"][0]["busbw_GBps"].get<double>() - 1);

  expect_failure("fabricsim nccl-tests bare.yaml --log named.log --collective alltoall", 2,
                 "is a run of AllGather, and not AllToAll");
  write("split.log",
        "# Collective test starting: all_gather_perf\n" + ranks +
            "# Rank 2 Group 1 Pid 1 on a device 1\n# Rank 3 Group 1 Pid 1 on b device 1\n" + rows);
  EXPECT_THAT(output("fabricsim nccl-tests bare.yaml --log split.log"),
              HasSubstr("among 2 ranks, in 2 groups at once"));

  EXPECT_EQ(output("sed s/all_gather/alltoall/ named.log | cat - named.log > both.log"), "");
  EXPECT_EQ(json("fabricsim nccl-tests bare.yaml --log both.log --collective allgather"), table);
  EXPECT_EQ(json("fabricsim nccl-tests bare.yaml --log both.log --test 2"), table);
  expect_failure("fabricsim nccl-tests bare.yaml --log both.log", 2,
                 "1 (alltoall, 1 sizes), 2 (allgather, 1 sizes)");

  write("rows.log", rows);
  expect_failure("fabricsim nccl-tests bare.yaml --log rows.log", 2,
                 "give --collective, with one of: allgather, alltoall");
  expect_failure("fabricsim nccl-tests bare.yaml --log rows.log --collective allgather", 2,
                 "is no run of AllGather among the scenario's 32 ranks");
  write("cut.log", rows.substr(0, rows.size() - 20));
  expect_failure("fabricsim nccl-tests bare.yaml --log cut.log", 2,
                 "cut.log:2: this row of the table is cut short");
}

}  // namespace
}  // namespace fabricsim::testing
