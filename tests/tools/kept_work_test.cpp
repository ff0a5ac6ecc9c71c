// Nothing that a user has is lost: not to an interrupt, and not to a slip in a file's name.
#include <fmt/format.h>

#include "tests/tools/program.h"
#include "tools/report/page.h"

namespace fabricsim::testing {
namespace {

// Sends the signal once the program has a handler for SIGTERM, which is bit 14 of this mask.
std::string interrupted(const std::string& signal, const std::string& options) {
  return fmt::format(
      "fabricsim run job.yaml --set jobs.0.steps=10000000 {} & "
      "until test $((0x$(awk '/^SigCgt/ {{print substr($2, 13)}}' /proc/$!/status) & 16384)) -ne "
      "0; "
      "do sleep 0.01; done; sleep 0.2; kill -{} $!; wait $!",
      options, signal);
}

TEST_F(Program, AnInterruptEndsARunAsATimeLimitDoes) {
  for (const std::string signal : {"INT", "TERM"}) {
    const auto summary =
        nlohmann::json::parse(output(interrupted(signal, "--no-reuse --json -o r.h5"), 3));
    EXPECT_EQ(summary["completed"], false);
    EXPECT_THAT(summary["cause"].get<std::string>(), HasSubstr("interrupted"));
    EXPECT_THAT(output("h5dump -a completed r.h5"), HasSubstr("(0): 0"));
    EXPECT_EQ(json(fmt::format("fabricsim run job.yaml --no-reuse --set jobs.0.steps=10000000 "
                               "--set time_limit={}ps",
                               summary["end_ps"].get<std::int64_t>()),
                   3)["digest"],
              summary["digest"]);
  }
}

TEST_F(Program, AnInterruptedRunIsWrittenBesideAFinishedOne) {
  std::ignore = output("fabricsim run job.yaml -o r.h5 && cp r.h5 before.h5");
  const Finished finished = shell(interrupted("TERM", "--no-reuse -o r.h5"));
  EXPECT_EQ(finished.status, 3);
  EXPECT_THAT(finished.err, HasSubstr("go to r.unfinished.h5"));
  EXPECT_EQ(read("r.h5"), read("before.h5"));
  EXPECT_THAT(output("fabricsim export r.unfinished.h5 --table steps"), HasSubstr("train,0,"));
}

TEST_F(Program, ACommandReplacesOnlyAFileOfItsOwnKind) {
  std::ignore = output(
      "fabricsim run job.yaml -o run.h5 && fabricsim sweep job.yaml -o study && "
      "cp job.yaml my.yaml && echo '<!doctype html>' | tee notes.html > page.html && "
      "h5copy -i run.h5 -o foreign.h5 -s jobs -d jobs");
  std::vector<std::pair<std::string, std::string>> writers{
      {"run job.yaml", "run.h5"}, {"size fabric --gpus 8 --radix 8", "my.yaml"}};
  if (tools::has_report_page()) {
    std::ignore = output("rm page.html && fabricsim report run.h5 -o page.html");
    writers.emplace_back("report run.h5", "page.html");
  }
  for (const auto& [command, own] : writers) {
    for (const std::string file : {"run.h5", "page.html", "my.yaml", "notes.html", "foreign.h5",
                                   "study/study.h5", "study/runs.csv"}) {
      const std::string line = fmt::format("fabricsim {} -o {}", command, file);
      if (file == own) {
        std::ignore = output(line);
        continue;
      }
      const std::string before = read(file);
      expect_failure(line, 2, "would be replaced");
      EXPECT_EQ(read(file), before);
    }
  }
  std::ignore = output("mkdir mine other; echo my,runs > mine/runs.csv; cp run.h5 other/study.h5");
  expect_failure("fabricsim sweep job.yaml -o mine", 2, "mine/runs.csv: holds something else");
  expect_failure("fabricsim search job.yaml --within 5% -o other", 2,
                 "other/study.h5: holds a run's results");
}

}  // namespace
}  // namespace fabricsim::testing
