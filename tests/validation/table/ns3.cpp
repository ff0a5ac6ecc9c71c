// Against the HPCC authors' ns-3 (alibaba-edu/High-Precision-Congestion-Control at 9f4be2a), with
// its clock set to picoseconds.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using namespace testing;

constexpr int kNs3Seeds = 5;

struct Flow {
  int source, destination, megabytes, start_us;
  double pfc_time_us;
};

struct Case {
  std::string name;
  int leaves, hosts_per_leaf, spines;
  double pfc_pauses, dcqcn_mean_us, dcqcn_last_us;
  std::vector<Flow> flows;
};

std::vector<Case> cases() {
  return {{"one flow within a leaf", 2, 2, 1, 0, 842.493, 842.493, {{0, 1, 10, 0, 842.493}}},
          {"one flow across the spine", 2, 2, 1, 0, 846.671, 846.671, {{0, 2, 10, 0, 846.671}}},
          {"2:1 incast",
           1,
           3,
           0,
           524,
           3903.918,
           3951.713,
           {{1, 0, 20, 0, 3357.610}, {2, 0, 20, 0, 3357.693}}},
          {"8:1 incast",
           1,
           9,
           0,
           728,
           4111.753,
           4477.741,
           {{1, 0, 5, 0, 3353.585},
            {2, 0, 5, 0, 3357.610},
            {3, 0, 5, 0, 3357.693},
            {4, 0, 5, 0, 3357.442},
            {5, 0, 5, 0, 3357.526},
            {6, 0, 5, 0, 3352.328},
            {7, 0, 5, 0, 3352.412},
            {8, 0, 5, 0, 3353.669}}},
          {"31:1 incast",
           1,
           32,
           0,
           1319,
           4924.475,
           5906.578,
           {{1, 0, 2, 0, 5199.658},  {2, 0, 2, 0, 5174.255},  {3, 0, 2, 0, 5195.299},
            {4, 0, 2, 0, 5161.763},  {5, 0, 2, 0, 5160.505},  {6, 0, 2, 0, 5160.589},
            {7, 0, 2, 0, 5176.267},  {8, 0, 2, 0, 5194.209},  {9, 0, 2, 0, 5192.783},
            {10, 0, 2, 0, 5197.981}, {11, 0, 2, 0, 5198.065}, {12, 0, 2, 0, 5193.622},
            {13, 0, 2, 0, 5198.149}, {14, 0, 2, 0, 5170.398}, {15, 0, 2, 0, 5170.063},
            {16, 0, 2, 0, 5170.147}, {17, 0, 2, 0, 5146.671}, {18, 0, 2, 0, 5202.173},
            {19, 0, 2, 0, 5144.324}, {20, 0, 2, 0, 5167.715}, {21, 0, 2, 0, 5171.404},
            {22, 0, 2, 0, 5201.167}, {23, 0, 2, 0, 5196.724}, {24, 0, 2, 0, 5187.921},
            {25, 0, 2, 0, 5187.753}, {26, 0, 2, 0, 5188.508}, {27, 0, 2, 0, 5199.239},
            {28, 0, 2, 0, 5200.077}, {29, 0, 2, 0, 5196.892}, {30, 0, 2, 0, 5197.395},
            {31, 0, 2, 0, 5197.478}}},
          {"two flows on one uplink",
           2,
           2,
           1,
           524,
           3963.150,
           4005.940,
           {{0, 2, 20, 0, 3361.787}, {1, 3, 20, 0, 3361.871}}},
          {"incast with a victim",
           3,
           8,
           1,
           4921,
           12730.739,
           15204.085,
           {{0, 8, 20, 0, 13420.084},
            {9, 8, 20, 0, 13404.241},
            {10, 8, 20, 0, 13418.493},
            {11, 8, 20, 0, 13409.774},
            {12, 8, 20, 0, 13406.504},
            {13, 8, 20, 0, 13413.295},
            {14, 8, 20, 0, 13413.212},
            {15, 8, 20, 0, 13417.236},
            {1, 16, 10, 2000, 7750.222}}},
          {"the victim alone", 3, 8, 1, 0, 846.671, 2846.671, {{1, 16, 10, 2000, 846.671}}},
          {"three far senders and a near one",
           2,
           4,
           1,
           2051,
           7567.749,
           7755.728,
           {{0, 4, 20, 0, 6713.303},
            {1, 4, 20, 0, 6712.968},
            {2, 4, 20, 0, 6712.716},
            {5, 4, 20, 0, 3355.514}}},
          {"staggered incast",
           1,
           5,
           0,
           816,
           6383.618,
           8320.889,
           {{1, 0, 20, 0, 4001.082},
            {2, 0, 20, 500, 4956.041},
            {3, 0, 20, 1000, 5477.296},
            {4, 0, 20, 1500, 5211.293}}}};
}

// Host i of 128 writes 4 MB to host i + 16. The times are means over flows and five seeds.
struct Permutation {
  int spines;
  double pfc_us, dcqcn_us;
};
constexpr auto kPermutations =
    std::to_array<Permutation>({{16, 763.0, 920.7}, {8, 1149.6, 1404.6}});

std::string scenario_of(const Case& each) {
  std::vector<Write> writes;
  writes.reserve(each.flows.size());
  for (const Flow& flow : each.flows) {
    writes.push_back(
        {flow.source, flow.destination, 1'000'000_B * flow.megabytes, 1_us * flow.start_us});
  }
  return "profile: ns3-hpcc\n" + clos(each.leaves, each.hosts_per_leaf, each.spines) +
         flows(writes);
}

struct Means {
  double flow_us = 0;
  double last_us = 0;
};

Means over_seeds(const std::string& yaml, std::string_view control) {
  Means means;
  for (int seed = 1; seed <= kNs3Seeds; ++seed) {
    const sim::Results results =
        run(yaml,
            {fmt::format("seed={}", seed), fmt::format("transport.congestion_control={}", control)})
            .results;
    for (const sim::FlowRecord& flow : results.flows) {
      means.flow_us +=
          microseconds(flow_time(flow)) / kNs3Seeds / static_cast<double>(results.flows.size());
    }
    means.last_us += microseconds(results.end) / kNs3Seeds;
  }
  return means;
}

Row compare_permutation(int spines, std::string_view control, double reference) {
  return within(
      fmt::format("permutation over {} spines, mean flow of five seeds", spines), reference,
      over_seeds("profile: ns3-hpcc\n" + shift_by_one_leaf(8, 16, spines, 4'000'000_B), control)
          .flow_us,
      10);
}

}  // namespace

Rows ns3_pfc() {
  Rows rows;
  for (const Case& each : cases()) {
    const sim::Results results = run(scenario_of(each)).results;
    Rows by_flow;
    double last = 0;
    for (std::size_t i = 0; i < each.flows.size(); ++i) {
      const Flow& flow = each.flows[i];
      last = std::max(last, flow.start_us + flow.pfc_time_us);
      by_flow.push_back(within(each.name + ", flow farthest off", flow.pfc_time_us,
                               microseconds(flow_time(results.flows[i])), 5));
    }
    if (each.flows.size() == 1) {
      rows.push_back(within(each.name, each.flows[0].pfc_time_us, by_flow[0].ours, 0.5));
      continue;
    }
    rows.push_back(within(each.name + ", last finisher", last, microseconds(results.end), 2));
    rows.push_back(std::ranges::max(
        by_flow, {}, [](const Row& row) { return std::abs((row.ours / row.reference) - 1); }));
    rows.push_back(within(each.name + ", pauses", each.pfc_pauses,
                          static_cast<double>(results.totals.pfc_pauses), 15));
  }
  for (const Permutation& each : kPermutations) {
    rows.push_back(compare_permutation(each.spines, "none", each.pfc_us));
  }
  return rows;
}

Rows ns3_dcqcn() {
  Rows rows;
  for (const Case& each : cases()) {
    const Means ours = over_seeds(scenario_of(each), "dcqcn");
    rows.push_back(within(each.name + ", mean flow", each.dcqcn_mean_us, ours.flow_us, 10));
    if (each.flows.size() > 1) {
      rows.push_back(within(each.name + ", last finisher", each.dcqcn_last_us, ours.last_us, 10));
    }
  }
  for (const Permutation& each : kPermutations) {
    rows.push_back(compare_permutation(each.spines, "dcqcn", each.dcqcn_us));
  }
  return rows;
}

}  // namespace fabricsim::validation
