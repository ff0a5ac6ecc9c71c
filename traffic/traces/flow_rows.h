// Helpers that the readers of htsim's and ns-3's flow lists share.
#pragma once

#include <cmath>

#include "sim/base/numbers.h"
#include "traffic/traces/trace.h"

namespace fabricsim::traffic {

// Converts a start in picoseconds on the file's clock to a time from the job's start.
inline Time start_after_origin(double start, const TraceOptions& options,
                               const FileLocation& place) {
  if (start > kEndOfTime.real() / 4) {
    place.refuse("starts after more than 6 days; check the unit of time");
  }
  const Time time{std::llround(start)};
  if (time < options.time_origin) place.refuse("starts before time_origin");
  return time - options.time_origin;
}

inline void add_flow(const Flow& flow, const FileLocation& place, Trace& trace) {
  if (flow.source == flow.destination) place.refuse("a host cannot send to itself");
  trace.flows.flows.push_back(flow);
  trace.counts.add_operation(flow.size);
}

}  // namespace fabricsim::traffic
