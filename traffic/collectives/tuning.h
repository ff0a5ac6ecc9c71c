// NCCL's choices for one call: algorithm, protocol, channels and slices.
#pragma once

#include "traffic/collectives/method.h"

namespace fabricsim::traffic {

// The call has no channels if there is nothing to send.
Call plan_call(const Request& request, const Shape& shape, const Method& method);

// For sends and receives: how many peers a rank is linked to, and how many it serves at a time.
Rank peer_count(Collective collective, const Shape& shape);
Rank concurrent_peers(Collective collective, const Shape& shape, const Method& method);

}  // namespace fabricsim::traffic
