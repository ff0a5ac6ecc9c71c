// Against the balls-in-bins expectation, and the time that a permutation's bytes take on a link.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

using namespace testing;

// Each flow is one packet, and ACKs are too small to count as another.
double flows_on_busiest_uplink() {
  constexpr int kSeeds = 500;
  const std::string yaml = shift_by_one_leaf(2, 32, 32, 4_KiB);
  double sum = 0;
  for (int seed = 1; seed <= kSeeds; ++seed) {
    const sim::Results results =
        run(yaml, {fmt::format("seed={}", seed), "series_cells=1"}).results;
    Bytes most;
    for (const sim::PortRecord& port : results.ports) {
      if (results.node_names[port.node] == "leaf0") most = std::max(most, port.counters.tx_bytes);
    }
    sum += std::floor(most.real() / 4096);
  }
  return sum / kSeeds;
}

// 128 hosts write 16 MiB each at 400 Gb/s, in packets of 4,096 B that take 4,178 B on the wire.
double over_ideal(int spines, const Sets& sets) {
  constexpr double kIdealUs = 4096 * 4178 * 8 / 400e3;
  return microseconds(run(shift_by_one_leaf(8, 16, spines, 16_MiB), sets).results.end) / kIdealUs;
}

}  // namespace

Rows balancing() {
  Rows rows{within("32 flows hashed onto 32 uplinks: the busiest, mean of 500 seeds", 3.53,
                   flows_on_busiest_uplink(), 3)};
  for (const std::string routing : {"spray", "adaptive"}) {
    rows.push_back(within("1:1 permutation over its ideal time, " + routing, 1,
                          over_ideal(16, {"routing=" + routing}), 15));
  }
  // Two flows to each uplink take twice as long, where they are spread evenly.
  for (const std::string routing : {"static", "destination", "adaptive", "spray"}) {
    rows.push_back(within("2:1 permutation over the same ideal, " + routing, 2,
                          over_ideal(8, {"routing=" + routing}), 15));
  }
  for (const std::string set : {"routing=ecmp", "routing=flowlet", "transport.queue_pairs=16"}) {
    rows.push_back(
        at_least("2:1 permutation over the same ideal, " + set, 2, over_ideal(8, {set})));
  }
  return rows;
}

}  // namespace fabricsim::validation
