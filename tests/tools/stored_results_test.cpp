// Result files that earlier programs wrote. Every later release must open them, so they are never
// written anew. Each run is of the scenario in it, a ring of four with two steps.
#include <fmt/format.h>

#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

class StoredResults : public Program {
 protected:
  StoredResults() {
    copy(FABRICSIM_SOURCE_DIR "/tests/tools/stored", path());
    std::ignore = output("gunzip *.gz");
  }

  // Every row and column that HDF5's own tools see is exported.
  void expect_whole(const std::string& file, const std::vector<std::string>& tables) const {
    for (const std::string& table : tables) {
      std::istringstream columns{output(fmt::format("h5ls {}/{}", file, table))};
      const std::string csv = output(fmt::format("fabricsim export {} --table {}", file, table));
      const std::string header = "," + csv.substr(0, csv.find('\n')) + ",";
      for (std::string name, kind, shape; columns >> name >> kind >> shape;) {
        EXPECT_THAT(header, HasSubstr("," + name + ","));
        EXPECT_EQ(std::ranges::count(csv, '\n') - 1, std::stoi(shape.substr(1))) << name;
      }
    }
  }
};

TEST_F(StoredResults, ARunOpensWhole) {
  expect_whole("run.h5", {"flows", "steps", "jobs", "ports", "utilisation", "causes", "lost_time",
                          "step_times", "critical_path", "pause_tree", "transfers", "pauses"});
  EXPECT_EQ(json("fabricsim explain run.h5")["causes"][0]["kind"], "oversubscription");
}

TEST_F(StoredResults, ARunFromBeforeExplainOpensWhole) {
  expect_whole("run-without-causes.h5", {"flows", "steps", "jobs", "ports"});
  const auto explanation = json("fabricsim explain run-without-causes.h5");
  EXPECT_TRUE(explanation["causes"].is_null());
  EXPECT_EQ(explanation["actual_ps"], json("fabricsim explain run.h5")["actual_ps"]);
}

TEST_F(StoredResults, EveryCommandTakesThem) {
  for (const std::string file : {"run.h5", "run-without-causes.h5"}) {
    EXPECT_EQ(json("fabricsim compare " + file)["runs_total"], 1);
    EXPECT_THAT(output("fabricsim export --table series " + file), HasSubstr("queue_bytes"));
    EXPECT_THAT(output("fabricsim export --format perfetto " + file), HasSubstr("traceEvents"));
    std::ignore = output("fabricsim report -o r.html " + file);
    std::ignore = output("fabricsim export --format scenario " + file + " > s.yaml");
    EXPECT_EQ(json("fabricsim run s.yaml")["completed"], true);
  }
}

// Release 0.1.0 gave its leaves 4 uplinks, for the 16 downlinks of which 2 have a cable.
TEST_F(StoredResults, APartFilledFabricOfTheFirstReleaseShowsItsRatioAsCabled) {
  expect_whole("part-filled-0.1.0.h5", {"flows", "steps", "jobs", "ports", "transfers", "pauses"});
  EXPECT_EQ(json("fabricsim compare part-filled-0.1.0.h5")["points"][0]["oversubscription"], 0.5);
  std::ignore = output("fabricsim export --format scenario part-filled-0.1.0.h5 > s.yaml");
  // With the uplinks that it had, its scenario gives its digest again.
  const Finished again = shell("fabricsim run s.yaml --set fabric.leaf_uplinks=4 --json");
  EXPECT_EQ(again.err, "");
  EXPECT_THAT(output("h5dump -a digest part-filled-0.1.0.h5"),
              HasSubstr(nlohmann::json::parse(again.out)["digest"].get<std::string>()));
}

TEST_F(StoredResults, AStudyOpensWhole) { expect_whole("study.h5", {"runs", "jobs"}); }

}  // namespace
}  // namespace fabricsim::testing
