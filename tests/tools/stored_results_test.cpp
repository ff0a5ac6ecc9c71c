// Release 0.1.0 wrote the files in stored/0.1.0/. Every later release must open them, so never
// write them anew. Each run's file holds its scenario.
#include <fmt/format.h>

#include <sstream>

#include "tests/tools/program.h"
#include "tools/report/page.h"

namespace fabricsim::testing {
namespace {

class StoredResults : public Program {
 protected:
  StoredResults() {
    copy(FABRICSIM_SOURCE_DIR "/tests/tools/stored/0.1.0", path(),
         std::filesystem::copy_options::recursive);
    std::ignore = output("gunzip -r .");
  }

  // Checks that `export` prints every table, column and row that h5ls lists.
  void expect_whole(const std::string& file, int table_count) const {
    std::istringstream tables{output("h5ls " + file)};
    for (std::string table, group; tables >> table >> group; --table_count) {
      if (table == "series") continue;  // It holds matrices, which are exported in another shape.
      std::istringstream columns{output(fmt::format("h5ls {}/{}", file, table))};
      const std::string csv = output(fmt::format("fabricsim export {} --table {}", file, table));
      const std::string header = "," + csv.substr(0, csv.find('\n')) + ",";
      for (std::string name, kind, shape; columns >> name >> kind >> shape;) {
        EXPECT_THAT(header, HasSubstr("," + name + ","));
        EXPECT_EQ(std::ranges::count(csv, '\n') - 1, std::stoi(shape.substr(1))) << name;
      }
    }
    EXPECT_EQ(table_count, 0) << file;
  }

  void expect_report(const std::string& operand) const {
    if (tools::has_report_page()) std::ignore = output("fabricsim report -o r.html " + operand);
  }
};

TEST_F(StoredResults, ARunOpensWhole) {
  expect_whole("run.h5", 15);
  EXPECT_EQ(json("fabricsim explain run.h5")["causes"][0]["kind"], "oversubscription");
}

TEST_F(StoredResults, ARunWithoutCausesOpensWhole) {
  expect_whole("run-without-causes.h5", 7);
  const auto explanation = json("fabricsim explain run-without-causes.h5");
  const auto with_causes = json("fabricsim explain run.h5");
  EXPECT_TRUE(explanation["causes"].is_null());
  EXPECT_EQ(explanation["actual_ps"], with_causes["actual_ps"]);
  EXPECT_EQ(explanation["utilisation"], with_causes["utilisation"]);
}

TEST_F(StoredResults, EveryCommandTakesARun) {
  for (const std::string file : {"run.h5", "run-without-causes.h5"}) {
    EXPECT_EQ(json("fabricsim compare " + file)["points"][0]["oversubscription"], 2);
    EXPECT_THAT(output("fabricsim export --table series " + file), HasSubstr("queue_bytes"));
    EXPECT_THAT(output("fabricsim export --format perfetto " + file), HasSubstr("traceEvents"));
    expect_report(file);
    std::ignore = output("fabricsim export --format scenario " + file + " > s.yaml");
    EXPECT_EQ(json("fabricsim run s.yaml")["digest"], "158126b5b47c9b44");
  }
}

// Release 0.1.0 gave its leaves 4 uplinks, for the 16 downlinks of which 2 have a cable.
TEST_F(StoredResults, APartFilledFabricOfTheFirstReleaseShowsItsRatioAsCabled) {
  expect_whole("part-filled.h5", 15);
  EXPECT_EQ(json("fabricsim compare part-filled.h5")["points"][0]["oversubscription"], 0.5);
  std::ignore = output("fabricsim export --format scenario part-filled.h5 > s.yaml");
  // With the uplinks that it had, its scenario builds that fabric again.
  EXPECT_THAT(output("fabricsim run s.yaml --set fabric.leaf_uplinks=4"),
              ::testing::ContainsRegex("as cabled +1:2,"));
}

TEST_F(StoredResults, AStudyOpensWholeAndEveryCommandTakesIt) {
  expect_whole("study/study.h5", 2);
  // Release 0.1.0 printed these figures for the study.
  const auto points = json("fabricsim compare study")["points"];
  ASSERT_EQ(points.size(), 2U);
  EXPECT_EQ(points[0]["collective_ps"]["mean"], 56'543'160);
  EXPECT_EQ(points[0]["switches"], 5);
  EXPECT_EQ(points[1]["pfc_pauses"], 80);
  expect_report("study");
  std::ignore = output(
      "for run in study/run-*.h5; do "
      "fabricsim explain $run && fabricsim export $run --format perfetto || exit 1; done");
}

}  // namespace
}  // namespace fabricsim::testing
