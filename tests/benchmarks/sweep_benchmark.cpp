// What a sweep costs beyond its simulations, which here take next to no time
// (docs/internals/performance.md).
#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "tests/support/process.h"

namespace fabricsim::testing {
namespace {

constexpr int kRuns = 1000;

// The best of three, by the wall clock.
double seconds_for(const Scratch& folder, const std::string& before, const std::string& line) {
  double best = 1e9;
  for (int round = 0; round < 3; ++round) {
    std::ignore = folder.shell(before);
    const auto start = std::chrono::steady_clock::now();
    const Finished finished = folder.shell(line);
    if (finished.status != 0) throw std::runtime_error{line + ": " + finished.err};
    best = std::min(
        best, std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count());
  }
  return best;
}

void measure_sweeps() {
  const Scratch folder;
  folder.write("tiny.yaml",
               "fabric: {servers: 2, gpus_per_server: 1, leaf_downlinks: 2}\njobs: [{size: 8KiB}]");
  fmt::print(
      "| Sweep of {} runs | ms a run, --jobs 1 | --jobs 2 is faster by | Merge, s "
      "|\n|---|--:|--:|--:|\n",
      kRuns);
  for (const int points : {10, kRuns}) {
    const std::string sweep = fmt::format(
        "fabricsim sweep tiny.yaml -o out --seeds {} --vary jobs.0.compute=$(seq -s, -f %gns {})",
        kRuns / points, points);
    const double one = seconds_for(folder, "rm -rf out", sweep + " --jobs 1");
    const double two = seconds_for(folder, "rm -rf out", sweep + " --jobs 2");
    fmt::print("| {} points | {:.1f} | {:.2f} | {:.1f} |\n", points, 1000 * one / kRuns, one / two,
               seconds_for(folder, "true", sweep + " --merge --jobs 1"));
  }
}

}  // namespace
}  // namespace fabricsim::testing

int main() try { fabricsim::testing::measure_sweeps(); } catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
