// The public header, against formulas and against the program.
#include <thread>

#include "fabricsim/fabricsim.h"
#include "tests/support/trace_files.h"
#include "tests/tools/program.h"
#include "tools/store/hdf5.h"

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

TEST_F(Library, ReturnsEveryTableThatAFileHas) {
  const std::string other_job = "{name: other, size: 64KiB}";
  std::ignore = output("fabricsim run job.yaml -o run.h5 --set 'jobs.1=" + other_job + "'");
  const Result result = Simulation{path() / "job.yaml"}.set("jobs.1", other_job).run_also_alone();
  const tools::hdf5::Handle file = tools::hdf5::open_file(path() / "run.h5");
  const std::vector<std::string> tables = tools::hdf5::member_names(file, "/");
  EXPECT_EQ(result.tables.size(), tables.size());
  for (const std::string& table : tables) {
    for (const std::string& name : tools::hdf5::member_names(file, table)) {
      const Column stored = tools::hdf5::read_column(file, table, name);
      EXPECT_EQ(result.tables.at(table).at(name).cells, stored.cells) << table << "/" << name;
    }
  }
  EXPECT_EQ(result.tables.at("jobs").at("alone_ps").units, "ps");
  EXPECT_GT(result.tables.at("jobs").at("alone_ps").numbers().at(1), 0);
  EXPECT_FALSE(result.tables.at("critical_path").at("what").texts().empty());
  EXPECT_EQ(std::get<std::string>(result.attributes.at("scenario")),
            tools::hdf5::read_text_attribute(file, "scenario"));
}

TEST_F(Library, SaysWhatIsWrong) {
  Simulation simulation{path() / "job.yaml"};
  EXPECT_FALSE(simulation.set("time_limit", "1us").run().completed);
  EXPECT_THAT([&] { std::ignore = simulation.set("fabric.wiring", "mesh").run(); },
              ::testing::ThrowsMessage<BadScenario>(HasSubstr("valid values: rail, tor")));
}

}  // namespace
}  // namespace fabricsim::testing
