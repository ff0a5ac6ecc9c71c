// Prints the table of docs/internals/performance.md, or the rows that the arguments name. Exits
// with 1 if a target is missed.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <span>
#include <vector>

#include "tests/benchmarks/workloads.h"

namespace fabricsim::testing {
namespace {

// In millions, from g++ 12 on x86-64. Lower them after a gain; raise them only for a cause.
constexpr double kInstructionsOfA = 1364;
constexpr double kInstructionsOfDcqcn = 1872;
constexpr double kInstructionsOfSpraying = 1857;
constexpr double kInstructionsOfRails = 907;
constexpr double kMostGrowth = 1.03;

// A figure, from a workload's measurement and that of the one it is compared with.
struct Figure {
  const char* format;
  std::function<double(const Measurement& own, const Measurement& other)> value;
};

enum class Bound : bool { at_least, at_most };

struct Row {
  std::string name;  // Rows are selected by it.
  std::string work;
  std::string workload;
  std::string other;
  Figure figure;
  Bound bound;
  double target;
};

double gain_at_one_digest(const Measurement& fast, const Measurement& slow) {
  if (fast.digest != slow.digest) throw std::runtime_error{"an executor has changed a digest"};
  return slow.wall_seconds / fast.wall_seconds;
}

std::vector<Row> all_rows() {
  using enum Bound;
  using M = const Measurement&;
  const auto rate = [](const char* format) {
    return Figure{format, [](M own, M other) { return own.hop_rate() / other.hop_rate(); }};
  };
  const auto time = [](const char* format) {
    return Figure{format, [](M own, M other) { return own.cpu_seconds / other.cpu_seconds; }};
  };
  const Figure yardstick = rate("{:.2f} × the yardstick");
  const Figure share = rate("{:.2f} × A's hop rate");
  const Figure threads{"{:.2f} × one thread", gain_at_one_digest};
  const Figure memory{"{:.0f} MiB", [](M own, M) { return own.peak_mib; }};
  const Figure set_up{"{:.2f} s to set up", [](M, M other) { return other.wall_seconds; }};
  const Figure tenfold = time("{:.1f} × the time");
  const Figure count{"{:.0f} million instructions",
                     [](M own, M) { return own.instructions / 1e6; }};
  const auto counted = [&](const char* work, const char* workload, double kept) {
    return Row{"instructions", work, workload, workload, count, at_most, kept * kMostGrowth};
  };
  const Figure extra{"{:.1f}% more instructions", [](M own, M other) {
                       return 100 * ((own.instructions / other.instructions) - 1);
                     }};
  const Figure longer{"{:.1f}% more time", [](M own, M other) {
                        return 100 * ((own.cpu_seconds / other.cpu_seconds) - 1);
                      }};
  const auto recorded = [](const char* work, const std::string& workload, const Figure& cost) {
    return Row{"causes", work, workload, workload + " without causes", cost, at_most, 10};
  };
  const auto checked = [&](const char* work, const std::string& workload) {
    const Figure gain{"One digest, at {:.1f} × the reference executor", gain_at_one_digest};
    return Row{"digests", work, workload, workload + " by reference", gain, at_least, 1};
  };
  // Both do the same hops and slices.
  const auto faster = [&](const char* work, const std::string& workload, double target) {
    const Figure gain{"{:.2f} × release 0.1.0",
                      [](M own, M other) { return other.cpu_seconds / own.cpu_seconds; }};
    return Row{"release", work, workload, workload + " in 0.1.0", gain, at_least, target};
  };
  const auto shared = [&](const char* work, const std::string& workload) {
    return Row{"threads", work, workload + " on two threads", workload, threads, at_least, 1.8};
  };
  const Figure share_of_memory{"{:.0f}% of one process's memory",
                               [](M own, M other) { return 100 * own.peak_mib / other.peak_mib; }};
  return {
      faster("ToR ring", "tor ring", 2),
      {"release", "ToR ring", "tor ring", "batches", rate("{:.2f} × the batch yardstick"), at_least,
       0.8},
      faster("AllReduce on rails", "rail ring", 2),
      faster("ToR ring with InfiniBand", "infiniband ring", 1.5),
      faster("ToR ring with DCQCN", "dcqcn ring", 1.5),
      faster("Domain of 72 GPUs", "domain of 72", 2),
      faster("Domain of 576 GPUs", "domain of 576", 2),
      faster("Ring of 512 GPUs", "ring of 512", 2),
      {"a", "A", "a", "a in the yardstick", yardstick, at_least, 1.3},
      {"htsim", "A", "a", "a in htsim", rate("{:.1f} × htsim"), at_least, 25},
      {"a", "A", "a", "a", memory, at_most, 150},
      {"b", "B", "b", "b in the yardstick", yardstick, at_least, 1.3},
      shared("A", "a"),
      shared("B", "b"),
      shared("ToR ring", "tor ring"),
      shared("AllReduce on rails", "rail ring"),
      shared("ToR ring with InfiniBand", "infiniband ring"),
      shared("ToR ring with DCQCN", "dcqcn ring"),
      shared("Domain of 576 GPUs", "domain of 576"),
      {"ranks",
       "24,576 GPUs, two ranks",
       "24k on two ranks",
       "24k",
       {"{:.2f} × one process", gain_at_one_digest},
       at_least,
       1.6},
      {"ranks", "131,072 GPUs, the largest of four ranks", "131k on four ranks", "131k",
       share_of_memory, at_most, 40},
      {"dcqcn", "A with DCQCN", "a with dcqcn", "a", share, at_least, 0.5},
      {"spray", "A with spraying", "a with spraying", "a", share, at_least, 0.5},
      {"rails", "AllReduce on rails", "rails", "a in the yardstick",
       rate("{:.2f} × the yardstick on A"), at_least, 3},
      {"steps", "1,000 equal steps", "1000 steps", "one step", time("{:.1f} × one step"), at_most,
       5},
      {"hall", "Dual-plane hall", "hall", "a", share, at_least, 0.5},
      {"hall", "Dual-plane hall", "hall", "hall", memory, at_most, 2048},
      {"hall", "Dual-plane hall", "hall", "hall set-up", set_up, at_most, 3},
      {"24k", "24,576 GPUs", "24k", "a", share, at_least, 0.5},
      {"24k", "24,576 GPUs", "24k", "24k", memory, at_most, 2048},
      {"24k", "24,576 GPUs", "24k", "24k set-up", set_up, at_most, 3},
      {"131k", "131,072 GPUs", "131k", "131k", memory, at_most, 8192},
      {"scaling", "Ten times the bytes", "a", "a tenth of a", tenfold, at_most, 12},
      {"scaling", "Ten times the steps", "unequal steps", "a tenth of the steps", tenfold, at_most,
       12},
      {"scaling", "Ten times the flows", "flows", "a tenth of the flows", tenfold, at_most, 12},
      {"scaling", "Ten times the jobs and servers, each job also alone", "jobs",
       "a tenth of the jobs", tenfold, at_most, 12},
      {"scaling", "Ten times the receives from any sender", "receives", "a tenth of the receives",
       tenfold, at_most, 12},
      checked("A", "a"),
      checked("B", "b"),
      checked("A with DCQCN", "a with dcqcn"),
      checked("A with spraying", "a with spraying"),
      checked("AllReduce on rails", "rails"),
      checked("Dual-plane hall", "hall"),
      counted("Small A", "count a", kInstructionsOfA),
      counted("Small A with DCQCN", "count dcqcn", kInstructionsOfDcqcn),
      counted("Small A with spraying", "count spraying", kInstructionsOfSpraying),
      counted("Small AllReduce on rails", "count rails", kInstructionsOfRails),
      recorded("Recording causes: the 2:1 stall", "count stall", extra),
      recorded("Recording causes: all-to-all", "count all-to-all", extra),
      recorded("Recording causes: 64 KiB AllReduce", "count small messages", extra),
      // Here the cost is in missing the cache, which instructions do not show.
      recorded("Recording causes: A", "a", longer),
      recorded("Recording causes: B", "b", longer),
  };
}

std::vector<Row> select_rows(std::span<char*> names) {
  std::vector<Row> rows = all_rows();
  std::set<std::string> valid;
  for (const Row& row : rows) valid.insert(row.name);
  for (const char* name : names) {
    if (valid.contains(name)) continue;
    throw std::runtime_error{
        fmt::format("Usage: fabricsim_benchmark [ROW]...\nRows: {}", fmt::join(valid, ", "))};
  }
  std::erase_if(rows, [&](const Row& row) {
    return !names.empty() && std::ranges::count(names, row.name) == 0;
  });
  return rows;
}

// False if it misses its target.
bool print_row(const Row& row, const Measurement& own, const Measurement& other) {
  const std::string target =
      fmt::format("{} {:.4g}", row.bound == Bound::at_least ? "≥" : "≤", row.target);
  if (const std::string why = own.skipped.empty() ? other.skipped : own.skipped; !why.empty()) {
    fmt::print("| `{}` | {} | | | {} | {} | skipped |\n", row.name, row.work, why, target);
    return true;
  }
  const double value = row.figure.value(own, other);
  const bool met =
      !own.timed_out && (row.bound == Bound::at_least ? value >= row.target : value <= row.target);
  // Under valgrind, times mean nothing.
  const bool is_timed = own.instructions == 0;
  fmt::print(
      "| `{}` | {} | {} | {} | {}{} | {} | {} |\n", row.name, row.work,
      is_timed ? fmt::format("{:.2f}", own.wall_seconds) : "",
      is_timed && own.hops > 0 ? fmt::format("{:.1f}", own.hops / own.wall_seconds / 1e6) : "",
      own.timed_out ? "stopped at " : "", fmt::format(fmt::runtime(row.figure.format), value),
      target, met ? "met" : "MISSED");
  return met;
}

bool run_benchmark(const std::vector<Row>& rows) {
  std::set<std::string> workloads;
  for (const Row& row : rows) workloads.insert({row.workload, row.other});
  const Measurements measured = measure(workloads);
  fmt::print(
      "| Row | Work | Seconds | Million hops a second | Result | Target | |\n"
      "|---|---|--:|--:|---|---|---|\n");
  bool all_met = true;
  for (const Row& row : rows) {
    all_met = print_row(row, measured.at(row.workload), measured.at(row.other)) && all_met;
  }
  return all_met;
}

}  // namespace
}  // namespace fabricsim::testing

int main(int argc, char** argv) {
  namespace testing = fabricsim::testing;
  try {
    return testing::run_benchmark(testing::select_rows({argv + 1, argv + argc})) ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    std::fputs("\n", stderr);
    return 2;
  }
}
