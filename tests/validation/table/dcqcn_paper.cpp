// The two faults of PFC that Zhu et al. (SIGCOMM 2015, sections 2.2 and 3.2) measured on hardware.
#include <fmt/format.h>

#include <algorithm>

#include "tests/support/process.h"
#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using namespace testing;

// Trident II switches. Rates are read in the second half of each run.
constexpr std::string_view kSettings = R"(
switch: {buffer: 12MB, pfc: {alpha: 1, headroom: 22400B}}
transport: {mtu: 1024}
time_limit: 40ms
)";
constexpr Time kSettled = 20_ms;
constexpr Bytes kEndless = 1024_MiB;
constexpr int kReceiver = 15;  // Under the last ToR.
constexpr int kSeeds = 31;     // Each hashes the flows anew, as each of the paper's runs does.

// The paper's figure 2: two pods of two ToRs under two leaves, and every leaf under both spines.
std::string testbed_cables() {
  std::string csv = "StartDevice,StartPort,EndDevice,EndPort,Speed\n";
  for (int host = 0; host < 20; ++host) {
    csv += fmt::format("server{},1,T{},{},40Gbps\n", host, host / 5, 1 + (host % 5));
  }
  for (int below = 0; below < 4; ++below) {
    for (int above = 0; above < 2; ++above) {
      csv += fmt::format("T{},{},L{},{},40Gbps\n", below, 6 + above, (below / 2 * 2) + above,
                         1 + (below % 2));
      csv += fmt::format("L{},{},S{},{},40Gbps\n", below, 3 + above, above, 1 + below);
    }
  }
  return csv;
}

// For each of `writes`, its rate under each seed, from the lowest up.
std::vector<std::vector<double>> rates(const std::vector<Write>& writes, std::string_view control) {
  std::vector<std::vector<double>> result(writes.size());
  const Scratch folder;
  folder.write("testbed.csv", testbed_cables());
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const sim::Results results =
        run(std::string{kSettings} + flows(writes),
            {"fabric.file=" + (folder.path() / "testbed.csv").string(),
             fmt::format("seed={}", seed), fmt::format("transport.congestion_control={}", control)})
            .results;
    for (std::size_t i = 0; i < writes.size(); ++i) {
      result[i].push_back(
          sending_rate(results, fmt::format("server{}", writes[i].source), "", kSettled));
    }
  }
  for (std::vector<double>& each : result) std::ranges::sort(each);
  return result;
}

double median(const std::vector<double>& sorted) { return sorted[sorted.size() / 2]; }

std::vector<Write> to_receiver(std::initializer_list<int> sources) {
  std::vector<Write> writes;
  for (const int source : sources) writes.push_back({source, kReceiver, kEndless});
  return writes;
}

// It goes from the first ToR to the second.
double victim_rate(std::vector<Write> others, std::string_view control) {
  others.push_back({4, 5, kEndless});
  return median(rates(others, control).back());
}

}  // namespace

Rows dcqcn_paper() {
  // The last sender is under the receiver's ToR.
  const std::vector<Write> four = to_receiver({0, 1, 2, 16});
  const auto unfair = rates(four, "none");
  const auto fair = rates(four, "dcqcn-paper");
  const auto slowest = [](const auto& senders) {
    return median(std::ranges::min(senders, {}, median));
  };

  const std::vector<Write> incast = to_receiver({0, 1, 2, 3});
  const std::vector<Write> joined = to_receiver({0, 1, 2, 3, 10, 11});
  // The paper shows spreads, and states no error. The tolerances were chosen for that, not
  // measured.
  return {
      within("four senders, PFC: the near one's best", 20, unfair.back().back(), 10),
      within("four senders, PFC: the near one's median over the slowest's", 2,
             median(unfair.back()) / slowest(unfair), 20),
      within("four senders, DCQCN: the near one's median", 10, median(fair.back()), 20),
      within("four senders, DCQCN: the slowest median", 10, slowest(fair), 20),
      within("victim, PFC: median, of a fair 20", 10, victim_rate(incast, "none"), 20),
      known_miss(
          within("victim, PFC, with two more senders", 4.5, victim_rate(joined, "none"), 20)),
      within("victim, DCQCN: median, against its fair rate", 20, victim_rate(incast, "dcqcn-paper"),
             20),
      within("victim, DCQCN, with two more senders", 20, victim_rate(joined, "dcqcn-paper"), 20)};
}

}  // namespace fabricsim::validation
