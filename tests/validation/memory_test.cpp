// Memory follows what is in flight, and not the length of the run.
#include <gmock/gmock.h>

#include "scenarios/run/memory_limit.h"
#include "tests/support/process.h"

namespace fabricsim::testing {
namespace {

double peak_mib(const std::string& yaml, const std::string& options = "") {
  const Scratch folder;
  folder.write("s.yaml", yaml);
  const Finished finished = folder.shell("fabricsim run s.yaml -o s.h5 " + options);
  EXPECT_EQ(finished.status, 0) << finished.err;
  return finished.peak_mib;
}

TEST(Memory, AnAllToAllOver1024GpusStaysUnderOneGibibyte) {
  EXPECT_LT(
      peak_mib("profile: h100\nfabric: {servers: 128}\njobs: [{collective: alltoall, size: 4MiB}]"),
      1024);
}

constexpr const char* kLargePermutation =
    "fabric: {servers: 8192, leaf_downlinks: 64, leaves_per_pod: 64}\n"
    "jobs: [{pattern: permutation, size: 1MiB}]";

TEST(Memory, ARunThatWillNotFitIsRefusedWithTheEstimate) {
  const Scratch folder;
  folder.write("s.yaml", kLargePermutation);
  for (const char* command : {"run s.yaml", "sweep s.yaml -o runs"}) {
    const Finished refused = folder.shell(std::string{"ulimit -d 300000; fabricsim "} + command);
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err,
                ::testing::ContainsRegex(
                    "needs at least [0-9.]+ [MG]iB of memory, and ulimit -d allows 293 MiB"));
  }
}

TEST(Memory, TheTightestControlGroupAboveTheProcessCounts) {
  const Scratch root;
  for (const char* folder : {"proc/self", "sys/fs/cgroup/job/step", "sys/fs/cgroup/memory/old"}) {
    create_directories(root.path() / folder);
  }
  root.write("proc/self/cgroup", "0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  EXPECT_EQ(scenarios::control_group_limit(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/job/memory.max", "2097152\n");
  EXPECT_EQ(scenarios::control_group_limit(root.path()), 2_MiB);
  root.write("proc/self/cgroup", "5:cpu:/job\n4:memory:/old\n0::/job/step\n");
  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "1048576\n");
  EXPECT_EQ(scenarios::control_group_limit(root.path()), 1_MiB);
}

// The series have the same budget, and 1,000 rows of /steps are under a megabyte.
TEST(Memory, AThousandStepsNeedNoMoreThanTen) {
  const std::string yaml = R"(
series_cells: 1000
fabric: {servers: 2, gpus_per_server: 4}
jobs:
  - {collective: alltoall, size: 256KiB}
  - {model: {layers: 2, hidden: 128, sequence: 64}, parallel: {tensor: 2, pipeline: 2}, teraflops: 10, jitter: 1us})";
  EXPECT_LT(peak_mib(yaml, "--set jobs.0.steps=1000 --set jobs.1.steps=1000"),
            peak_mib(yaml, "--set jobs.0.steps=10 --set jobs.1.steps=10") + 2);
}

}  // namespace
}  // namespace fabricsim::testing
