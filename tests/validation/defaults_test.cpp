// Scenarios as a new user types them, held to arithmetic or to a run that spells everything out.
#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/compare_tables.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

TEST(Defaults, APartFilledFabricPaysForTheRatioThatItAskedFor) {
  const scenarios::Outcome outcome = run(R"(
profile: ideal
fabric: {servers: 8, oversubscription: "4:1"}
routing: spray
jobs: [{collective: alltoall, size: 16MiB}]
)");
  // A leaf's 8 NICs each send 49 parts of 64 packets to other rails, over its 2 uplinks.
  EXPECT_NEAR(collective_time(outcome).real() / (kPacket * 8 * 49 * 64 / 2).real(), 1.025, 0.025);
  EXPECT_EQ(outcome.hardware.oversubscription, 4);
}

TEST(Defaults, InfinibandRoutesAroundCollisions) {
  const std::string yaml =
      "fabric: {wiring: tor, servers: 32}\njobs: [{group: same-rank, size: 32MiB}]";
  // A NIC sends 62 MiB in packets of 4,096 B, each with 26 B of headers.
  const double on_the_wire = picoseconds_for(62 * 256 * 4122, 400e9);
  for (const char* routing : {"seed=1", "seed=2", "routing=destination"}) {
    EXPECT_NEAR(
        collective_time(run_ideal(yaml, {"profile=infiniband", routing})).real() / on_the_wire,
        1.015, 0.015);
  }
}

TEST(Defaults, AreAnH100AndNcclsChoice) {
  const std::string yaml = "fabric: {servers: 16}\njobs: [{size: 1MiB}]\n";
  const scenarios::Outcome outcome = run(yaml);
  EXPECT_EQ(digest(outcome.results),
            digest(run(yaml + "profile: h100", {"jobs.0.algorithm=auto"}).results));
  // A ring has 254 hops in a row, and a tree a few.
  EXPECT_EQ(collective_of(outcome.jobs[0]).call.algorithm->key, "tree");
  EXPECT_LT(collective_time(outcome), 1_us * 254);
}

TEST(Defaults, PxnRelaysNcclsTrafficAndNoPlainFlow) {
  const std::string fabric = "fabric: {servers: 2}\n";
  EXPECT_EQ(run(fabric + flows({{0, 13, 1_MiB}})).results.totals.through_spines, 1_MiB);
  EXPECT_EQ(
      run(fabric + "jobs: [{collective: alltoall, size: 1MiB}]").results.totals.through_spines,
      0_B);
}

TEST(Defaults, OneStepIsAWarmOne) {
  const std::string yaml = R"(
fabric: {wiring: tor, servers: 4, gpus_per_server: 4, leaf_downlinks: 4}
jobs: [{group: same-rank, size: 16MiB, compute: 5ms}]
)";
  // With seed 2, the paper's first two steps are within 1% of each other, and twice too long.
  for (const Sets& sets : {Sets{"transport.congestion_control=dcqcn"},
                           Sets{"transport.congestion_control=dcqcn-paper", "seed=2"}}) {
    Sets long_run = sets;
    long_run.emplace_back("jobs.0={warmup: 0, steps: 40}");
    const std::vector<Time> cold = run(yaml, long_run).jobs[0].collective_times;
    const double settled = std::reduce(cold.begin() + 20, cold.end()).real() / 20;
    const scenarios::Outcome warm = run(yaml, sets);
    EXPECT_GT(cold[0].real(), 1.1 * settled);
    EXPECT_NEAR(collective_time(warm).real() / settled, 1, 0.07) << sets[0];
    EXPECT_FALSE(warm.jobs[0].warm_up.is_unsettled);
  }
}

std::vector<std::vector<sim::NodeId>> servers_of_jobs(const std::string& jobs) {
  const scenarios::Scenario typed =
      scenario("profile: gb200\nfabric: {servers: 54}\njobs: " + jobs);
  std::vector<std::vector<sim::NodeId>> servers;
  for (const scenarios::JobOutcome& job : preview(make_plan(typed)).jobs) {
    servers.push_back(job.servers);
  }
  return servers;
}

std::vector<sim::NodeId> runs_of(std::initializer_list<std::pair<sim::NodeId, sim::NodeId>> runs) {
  std::vector<sim::NodeId> servers;
  for (const auto& [first, last] : runs) {
    for (sim::NodeId server = first; server <= last; ++server) servers.push_back(server);
  }
  return servers;
}

// A rack has 18 servers of 4 GPUs.
TEST(Defaults, PlacementKeepsGroupsWithinARackWhereTheyFit) {
  using ::testing::ElementsAre;
  const auto model = [](const std::string& parallel) {
    return "[{model: {layers: 1, hidden: 64, sequence: 64, experts: 128}, teraflops: 1, "
           "parallel: " +
           parallel + "}]";
  };
  EXPECT_THAT(servers_of_jobs(model("{expert: 64, data: 128}")),
              ElementsAre(runs_of({{0, 15}, {18, 33}})));
  // The expert groups are too large for a rack, and the tensor groups are not.
  EXPECT_THAT(servers_of_jobs(model("{tensor: 16, expert: 8, data: 8}")),
              ElementsAre(runs_of({{0, 15}, {18, 33}})));
  // Four groups of ten servers do not fit in three racks.
  EXPECT_THAT(servers_of_jobs("[{model: {layers: 1, hidden: 80, sequence: 64}, teraflops: 1, "
                              "parallel: {tensor: 40, data: 4}}]"),
              ElementsAre(runs_of({{0, 39}})));
  EXPECT_THAT(
      servers_of_jobs("[{servers: 12, size: 1B}, {servers: 12, size: 1B}, {servers: 6, size: 1B}]"),
      ElementsAre(runs_of({{0, 11}}), runs_of({{18, 29}}), runs_of({{12, 17}})));
}

TEST(Defaults, TheBoundOfAScatterKnowsOfPxn) {
  const scenarios::Outcome outcome =
      run("profile: ideal\nfabric: {servers: 4, pxn: nccl}\njobs: [{collective: scatter, size: "
          "256MiB}]");
  // Of the 31 parts that the root sends, only the 3 for its own rail do not take its NVLink.
  const Time bound = collective_of(outcome.jobs[0]).ideal;
  EXPECT_NEAR(microseconds(bound), 8.4 + (28 * (8_MiB).real() / 367e3), 0.01);
  EXPECT_GE(collective_time(outcome), bound);
}

constexpr const char* kPauseStorm = R"(
fabric: {wiring: tor, servers: 16, oversubscription: "2:1"}
switch: {pfc: {xoff: 60KiB}}
jobs: [{algorithm: ring, group: same-rank, size: 12MiB, rank_order: shuffled, compute: 10us}]
)";

// Each fifth of the sample begins where that of all rows does.
template <class Row>
void expect_even(const std::vector<Row>& sample, const std::vector<Row>& all, Time end) {
  ASSERT_EQ(sample.size(), 2000);
  ASSERT_GT(all.size(), 3 * sample.size());
  for (std::size_t fifth = 1; fifth < 5; ++fifth) {
    EXPECT_NEAR(sample[sample.size() * fifth / 5].start.real(),
                all[all.size() * fifth / 5].start.real(), 0.04 * end.real());
  }
}

TEST(Defaults, BoundedTablesSampleTheWholeRunEvenThoughStepsAreReused) {
  for (const int steps : {1, 8}) {
    const std::string count = fmt::format("jobs.0.steps={}", steps);
    sim::Execution every_step;
    every_step.reuses_steps = false;
    const scenarios::Outcome sampled = run(kPauseStorm, {count, "sample_rows=2000"});
    const sim::Results whole =
        run(kPauseStorm, {count, "sample_rows=10000000"}, every_step).results;
    const sim::Findings some = sampled.results.findings.value_or(sim::Findings{});
    const sim::Findings all = whole.findings.value_or(sim::Findings{});
    EXPECT_EQ(sampled.steps_reused > 0, steps > 1);
    EXPECT_EQ(all.holds.size(), whole.totals.pfc_pauses);
    EXPECT_EQ(some.holds_in_run, all.holds.size());
    EXPECT_EQ(some.transfers_in_run, all.transfers.size());
    Bytes bytes;
    for (const sim::Findings::Transfer& transfer : all.transfers) bytes += transfer.size;
    EXPECT_GE(bytes, whole.totals.delivered);
    expect_even(some.holds, all.holds, whole.end);
    expect_even(some.transfers, all.transfers, whole.end);
  }
}

TEST(Defaults, ThePlainAndTheFullModelStoreTheSameStall) {
  const auto tables = [](const Sets& sets) { return run(example("stall-2to1.yaml"), sets); };
  const scenarios::Outcome plain = tables({"jobs.0.steps=2"});
  EXPECT_GT(plain.results.findings.value().pauses.size(), 0);
  EXPECT_EQ(
      first_difference(plain, tables({"jobs.0.steps=2", "failures=[{at: 0us, leaf: 0, loss: 0}]"})),
      "");
}

}  // namespace
}  // namespace fabricsim::testing
