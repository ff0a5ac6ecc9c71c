// The public header, against formulas and against the program.
#include <thread>

#include "fabricsim/fabricsim.h"
#include "tests/support/trace_files.h"
#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

using Library = Program;

TEST_F(Library, BuildsAFabricAndTimesAFlow) {
  Simulation simulation;
  simulation.set("fabric", "{servers: 8, gpus_per_server: 2, leaf_downlinks: 4}")
      .set("flows.0", "{src: 0, dst: 2, size: 4096B}");
  const FabricCounts fabric = simulation.count_fabric();
  EXPECT_EQ(fabric.gpus, 16);
  EXPECT_EQ(fabric.leaves, 4);
  EXPECT_EQ(fabric.leaf_spine_links, 16);
  const Result result = simulation.run();
  ASSERT_EQ(result.flows.size(), 1U);
  EXPECT_EQ(result.flows[0].finish_ps, kRoundTrip.count());
  EXPECT_EQ(result.bytes_delivered, 4096);
  EXPECT_EQ(result.ports.size(), 2U * (16 + 16));
}

TEST_F(Library, GivesWhatTheProgramGivesFromSeveralThreadsAtOnce) {
  const auto summary = json("fabricsim run job.yaml --set seed=5");
  const Simulation simulation = Simulation{path() / "job.yaml"}.set("seed", "5");
  std::array<Result, 2> results;
  {
    const std::jthread other{[&] { results[0] = simulation.run(2); }};
    results[1] = simulation.run();
  }
  for (const Result& result : results) {
    EXPECT_EQ(summary["digest"], result.digest);
    EXPECT_EQ(summary["spine_bytes"], result.spine_bytes);
    EXPECT_EQ(summary["jobs"][0]["step_ps"]["max"], std::ranges::max(result.jobs.at(0).step_ps));
  }
}

TEST_F(Library, SaysWhatIsWrong) {
  Simulation simulation{path() / "job.yaml"};
  EXPECT_FALSE(simulation.set("time_limit", "1us").run().completed);
  EXPECT_THAT([&] { std::ignore = simulation.set("fabric.wiring", "mesh").run(); },
              ::testing::ThrowsMessage<BadScenario>(HasSubstr("valid values: rail, tor")));
}

}  // namespace
}  // namespace fabricsim::testing
