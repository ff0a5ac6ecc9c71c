// The time of a collective on a fabric that never makes it wait (docs/model/collectives.md).
#pragma once

#include <span>

#include "traffic/collectives/channel.h"

namespace fabricsim::traffic {

Time ideal_time(const Call& call, std::span<const Channel* const> channels, const Shape& shape,
                const Graphs& graphs, const Method& method);

// Whether the ideal time counts the latency of every hop. If not, it is only the time of the
// busiest link or thread block.
bool ideal_counts_hops(const Call& call);

}  // namespace fabricsim::traffic
