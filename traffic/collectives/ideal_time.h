// The time of a collective on a fabric that never makes it wait (docs/model/collectives.md).
#pragma once

#include <span>

#include "traffic/collectives/method.h"

namespace fabricsim::traffic {

Time ideal_time(const Call& call, std::span<const Channel* const> channels, const Shape& shape,
                const Method& method);

// Whether that counts the latency of every hop. If not, it is only the time of the busiest link.
inline bool ideal_counts_hops(const Call& call) {
  return call.algorithm == Algorithm::ring && call.request.collective == Collective::allreduce &&
         call.protocol == Protocol::simple;
}

}  // namespace fabricsim::traffic
