// `sweep --slurm`.
#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

// Its names would run commands, or fall apart, if a shell ever read them bare.
class Slurm : public Program {
 protected:
  Slurm() {
    create_directory(path() / "my 'dir' $(touch ran)");
    write("my 'dir' $(touch ran)/a `touch ran`.yaml",
          "fabric: {servers: 1}\njobs: [{file: t.cm}, {size: 100kB}]");
    write("my 'dir' $(touch ran)/t.cm", "Nodes 2\nConnections 1\n0->1 start 0 size 1000");
    write(
        "sweep",
        R"(cd my*dir* && exec fabricsim sweep a*.yaml --vary routing=ecmp,spray --seeds 4 --set "jobs.0.name=it's \"\$(touch ran)\" 5% \$HOME" "$@")");
    std::ignore = output("bash sweep -o local");
  }

  void expect_study_as_local(const std::string& folder) const {
    EXPECT_EQ(
        output("cd my*dir* && cmp local/study.h5 " + folder + "/study.h5 && find .. -name ran"),
        "");
  }
};

TEST_F(Slurm, ThePrintedScriptKeepsTextAsTextAndSharesOutTheMissingRuns) {
  const std::string folder = R"sh('o "$(touch ran)"')sh";
  const std::string script =
      output("bash sweep --index 1 -o " + folder + " && bash sweep -o " + folder +
             " --slurm --dry-run --array-limit 2 --jobs 5 --partition p --account a --time 1:30:00 "
             "--qos q --mem 4G --threads 3 | tee script");
  EXPECT_THAT(script, HasSubstr("#SBATCH --cpus-per-task=3\n"));
  EXPECT_THAT(script,
              HasSubstr("#SBATCH --partition=p\n#SBATCH --account=a\n#SBATCH --qos=q\n#SBATCH "
                        "--time=1:30:00\n#SBATCH --mem=4G\n#SBATCH --array=0-1%5\n"));
  EXPECT_THAT(script, HasSubstr("'0,2-3'\n  '4-7'\n"));
  // Task 1 is as good as requeued.
  std::ignore = output(
      "for task in 1 0 1; do SLURM_ARRAY_TASK_ID=$task bash script || exit; done; bash sweep "
      "--merge -o " +
      folder);
  expect_study_as_local(folder);
  expect_failure("bash sweep -o x --slurm --partition $'p\\ntouch ran'", 2,
                 "has a character that Slurm does not take");
  expect_failure("bash sweep -o x --mem 4G", 2, "--mem needs --slurm");
}

// This sbatch stands for a site whose MaxSubmitJobs the array has just filled.
TEST_F(Slurm, SaysThatTheArrayRunsThoughTheMergeIsRefused) {
  write("sbatch", "#!/bin/sh\ncase $* in *--dependency*) exit 1 ;; *) echo 71 ;; esac\n");
  expect_failure("chmod +x sbatch && PATH=$PWD:$PATH bash sweep -o x --slurm --array-limit 9", 1,
                 "sbatch has refused the merge job, but the runs are submitted, as job array 71");
}

TEST_F(Slurm, ARealOneGivesTheSameDigestsThoughATaskIsRequeuedAndTheScenarioEdited) {
  // The tasks are held while the scenario changes under them. The first is requeued once it has
  // ended.
  write("study", R"(set -e
    scontrol update PartitionName=test State=DOWN
    bash sweep -o 'on %j slurm' --slurm --partition test --time 5 --mem 500M
    bash sweep -o 'on %j slurm' --status
    echo 'not: [yaml' >my*dir*/a*.yaml
    scontrol hold 2
    scontrol update PartitionName=test State=UP
    while [[ -n $(squeue --noheader --name fabricsim) ]]; do sleep 0.2; done
    scontrol requeue 1_0
    scontrol update JobId=1_0 StartTime=now
    scontrol release 2
    while [[ -n $(squeue --noheader) ]]; do sleep 0.2; done
    scontrol show job 1_0)");
  const Finished finished =
      shell("timeout 150 " FABRICSIM_SOURCE_DIR "/tests/tools/with-slurm cluster bash study");
  if (finished.status == 77) GTEST_SKIP() << "Slurm cannot be started here: " << finished.err;
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_THAT(finished.out, HasSubstr("8 are missing.\nIn Slurm: "));
  EXPECT_THAT(finished.out, HasSubstr("1_[0-2] PENDING"));
  EXPECT_THAT(finished.out,
              ::testing::AllOf(HasSubstr("JobState=COMPLETED"), HasSubstr("Restarts=1"),
                               HasSubstr("TimeLimit=00:05:00"), HasSubstr("MinMemoryNode=500M")));
  expect_study_as_local("'on %j slurm'");
}

}  // namespace
}  // namespace fabricsim::testing
