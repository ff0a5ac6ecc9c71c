#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

using Init = Program;

TEST_F(Init, WritesAScenarioThatRunsAndNamesItself) {
  EXPECT_THAT(output("fabricsim init 'my study'"), HasSubstr("fabricsim run 'my study.yaml'"));
  EXPECT_THAT(read("my study.yaml"), HasSubstr("#   fabricsim run 'my study.yaml' -o run.h5"));
  EXPECT_EQ(json("fabricsim topo 'my study.yaml'")["gpus"], 64);
}

TEST_F(Init, TakesAnExampleByItsNameWithTheFileThatItReads) {
  std::ignore =
      output("mkdir a b; fabricsim init a/cabling; fabricsim init b/x.yml --example cabling");
  EXPECT_EQ(json("fabricsim topo a/cabling.yaml")["miswired"].size(), 2U);
  EXPECT_EQ(json("fabricsim topo b/x.yml")["miswired"].size(), 2U);
}

TEST_F(Init, ReplacesNothing) {
  write("cabling.csv", "mine");
  expect_failure("fabricsim init job", 2, "job.yaml: exists already");
  expect_failure("fabricsim init cabling", 2, "cabling.csv: exists already");
  EXPECT_EQ(read("cabling.csv"), "mine");
  EXPECT_FALSE(exists(path() / "cabling.yaml"));
  expect_failure("fabricsim init x --example none", 2, "valid values: alltoall, ");
  expect_failure("fabricsim init no/x", 1, "cannot write no/x.yaml");
}

}  // namespace
}  // namespace fabricsim::testing
