// Against counts of bytes, and the capacity that a failure leaves.
#include <fmt/format.h>

#include <algorithm>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using namespace testing;

// 16 servers of 4 GPUs on 2:1 ToRs, where every hop of the four rings may leave its leaf.
constexpr std::string_view kTraining = R"(
fabric: {wiring: tor, servers: 16, gpus_per_server: 4, leaf_downlinks: 8, leaf_uplinks: 4}
jobs: [{group: same-rank, size: 16MiB, steps: 4, compute: 100us, rank_order: shuffled}]
)";
constexpr double kTrainingBytes = 4 * 4 * 2 * 15 * (16_MiB).real();  // Steps, groups, 2(n-1), size.

// A run that loses nothing, or does not finish, proves nothing.
Row delivered(std::string what, double expected, const sim::Results& results) {
  Row row = within(std::move(what), expected, results.totals.delivered.real(), 0);
  row.met = row.met && results.completed() && results.totals.drops > 0;
  return row;
}

// Eight NICs of 210 Gb/s write to another leaf, and a spine fails at 200 us. The rate is read once
// the first timeout is over.
double gbps_after_spine_fails(int uplinks) {
  std::vector<Write> writes;
  writes.reserve(8);
  for (int host = 0; host < 8; ++host) writes.push_back({host, host + 8, 1024_MiB});
  const sim::Results results =
      run(clos(2, 8, uplinks) + flows(writes) + "failures: [{at: 200us, spine: 0}]\n",
          {"fabric.link.rate=210Gbps", "fabric.uplink.rate=400Gbps", "routing=spray",
           "time_limit=5ms"})
          .results;
  double sum = 0;
  for (const Write& write : writes) {
    sum += sending_rate(results, "leaf1", fmt::format("server{}", write.destination), 3_ms);
  }
  return sum;
}

}  // namespace

Rows losses() {
  Rows rows;
  const std::string training{kTraining};
  for (const std::string recovery : {"go-back-n", "selective"}) {
    const std::string chosen = "transport.recovery=" + recovery;
    const sim::Results lossy =
        run(training, {chosen, "switch={flow_control: none, buffer: 2MiB}"}).results;
    const auto dropping =
        std::ranges::count_if(lossy.steps, [](const auto& step) { return step.switch_drops > 0; });
    rows.push_back(within("lossy 2:1 fabric: steps with drops, " + recovery, 4,
                          static_cast<double>(dropping), 0));
    rows.push_back(
        delivered("lossy 2:1 fabric: bytes delivered, " + recovery, kTrainingBytes, lossy));
    rows.push_back(delivered(
        "1% loss on each of four links: bytes delivered, " + recovery, (16_MiB).real(),
        run(clos(2, 1, 1) + flows({{0, 1, 16_MiB}}), {chosen, "fabric.link.loss=1%"}).results));
    rows.push_back(
        delivered("a job through a spine's failure: bytes delivered, " + recovery, kTrainingBytes,
                  run(training + "failures: [{at: 300us, spine: 1}]\n", {chosen}).results));
  }
  rows.push_back(within("1,680 Gb/s sprayed on 6 uplinks, after one fails", 1680,
                        gbps_after_spine_fails(6), 1));
  rows.push_back(within("1,680 Gb/s sprayed on 5 uplinks, after one fails", 1600,
                        gbps_after_spine_fails(5), 1));
  return rows;
}

}  // namespace fabricsim::validation
