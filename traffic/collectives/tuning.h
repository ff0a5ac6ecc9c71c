// NCCL's choices for one call: algorithm, protocol, channels and slices (src/enqueue.cc).
#pragma once

#include "traffic/collectives/channel.h"
#include "traffic/collectives/graphs.h"

namespace fabricsim::traffic {

// The call has no channels if there is nothing to send.
Call plan_call(const Request& request, const Shape& shape, const Graphs& graphs,
               const Method& method);

}  // namespace fabricsim::traffic
