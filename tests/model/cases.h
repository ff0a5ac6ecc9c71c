// Small cases and their arithmetic, with the defaults of the roce profile at 400 Gb/s.
#pragma once

#include <algorithm>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {

// On the wire, where a packet of 4,096 B takes 4,178 B.
inline double wire_us(Bytes size) { return size.real() / 4096 * 4178 * 8 / 400e3; }

inline double finish_us(const sim::Results& results, std::size_t flow) {
  return microseconds(results.flows.at(flow).finish);
}

// Hosts 1 to `senders` write to host 0 of the same leaf.
inline std::string one_leaf_incast(int senders, Bytes size) {
  std::vector<Write> writes;
  for (int source = 1; source <= senders; ++source) writes.push_back({source, 0, size});
  return clos(1, senders + 1, 0) + flows(writes);
}

inline double deepest_queue(const sim::Results& results) {
  Bytes deepest;
  for (const sim::PortRecord& port : results.ports) {
    deepest = std::max(deepest, port.counters.peak_queue);
  }
  return deepest.real();
}

}  // namespace fabricsim::testing
