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

inline double deepest_queue(const sim::Results& results) {
  Bytes deepest;
  for (const sim::PortRecord& port : results.ports) {
    deepest = std::max(deepest, port.counters.peak_queue);
  }
  return deepest.real();
}

}  // namespace fabricsim::testing
