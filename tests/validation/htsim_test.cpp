// Against htsim_roce (Broadcom/csg-htsim at 841d9e7), in the variant whose PAUSE frames take the
// link's delay. Each test prints its row of docs/validation.md.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

struct Write {
  int source;
  int destination;
  int mebibytes;
};

std::vector<Write> with_incast(std::vector<Write> flows, int first, int last, int destination) {
  for (int source = first; source <= last; ++source) flows.push_back({source, destination, 4});
  return flows;
}

// Two leaves with one uplink each.
sim::Results run_small(int hosts_per_leaf, const std::vector<Write>& flows) {
  std::string yaml = fmt::format(
      "profile: htsim\nfabric: {{wiring: tor, gpus_per_server: 1, servers: {}, leaf_downlinks: {}, "
      "leaf_uplinks: 1}}\nflows:\n",
      2 * hosts_per_leaf, hosts_per_leaf);
  for (const auto& [source, destination, mebibytes] : flows) {
    yaml += fmt::format("- {{src: {}, dst: {}, size: {}MiB}}\n", source, destination, mebibytes);
  }
  return run(yaml).results;
}

void compare(const std::string& name, double htsim_us, Time ours, double tolerance_percent) {
  const double ours_us = ours.real() / 1e6;
  const double error = 100 * (ours_us / htsim_us - 1);
  fmt::print("| {} | {:.3f} | {:.3f} | {:+.2f}% | {}% |\n", name, htsim_us, ours_us, error,
             tolerance_percent);
  EXPECT_LE(std::abs(error), tolerance_percent) << name;
}

TEST(Htsim, SingleFlows) {
  compare("1 MiB within a leaf", 25.38496, run_small(2, {{0, 1, 1}}).end, 0.5);
  compare("1 MiB across the spine", 29.55392, run_small(2, {{0, 2, 1}}).end, 0.5);
  compare("16 MiB across the spine", 349.04192, run_small(16, {{0, 17, 16}}).end, 0.5);
}

TEST(Htsim, LastFinishers) {
  compare("8:1 incast, last finisher", 685.66016, run_small(16, with_incast({}, 1, 8, 0)).end, 1);
  compare("31:1 incast, last finisher", 2645.18656, run_small(32, with_incast({}, 1, 31, 0)).end,
          1);
  compare("two flows on one uplink, last finisher", 702.88832,
          run_small(2, {{0, 2, 16}, {1, 3, 16}}).end, 1);
}

TEST(Htsim, Victim) {
  const std::vector<Write> sharing{{0, 17, 16}, {1, 16, 4}};
  compare("victim, without the incast", 438.62912, run_small(16, sharing).flows[0].finish, 5);
  compare("victim of an incast", 1072.24832,
          run_small(16, with_incast(sharing, 18, 25, 16)).flows[0].finish, 5);
}

Time mean_over_five_seeds(int spines, Bytes size) {
  Time sum;
  for (int seed = 1; seed <= 5; ++seed) {
    for (const sim::FlowRecord& flow :
         run(permutation_scenario(spines, size), {fmt::format("seed={}", seed)}).results.flows) {
      sum += flow_time(flow);
    }
  }
  return sum / 5 / kPermutationHosts;
}

TEST(Htsim, Permutations) {
  compare("1,024-host permutation of 2 MiB at 1:1, mean of five seeds", 123.14607,
          mean_over_five_seeds(32, 2_MiB), 5);
  compare("the same at 2:1", 186.8186, mean_over_five_seeds(16, 2_MiB), 5);
}

// htsim's figures for these are of one seed.
TEST(Htsim, WorkloadA) {
  compare("the same with 16 MiB at 1:1 (htsim: one seed)", 925.68185,
          mean_over_five_seeds(32, 16_MiB), 5);
}
TEST(Htsim, WorkloadB) {
  compare("the same with 16 MiB at 2:1 (htsim: one seed)", 1453.70181,
          mean_over_five_seeds(16, 16_MiB), 5);
}

}  // namespace
}  // namespace fabricsim::testing
