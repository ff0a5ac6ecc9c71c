// The values of `routing`.
#pragma once

#include "sim/model/balancing/adaptive.h"
#include "sim/model/balancing/destination.h"
#include "sim/model/balancing/ecmp.h"
#include "sim/model/balancing/flowlet.h"
#include "sim/model/balancing/pinned.h"
#include "sim/model/balancing/spray.h"

namespace fabricsim::sim {

using Balancers = Catalogue<Ecmp, Pinned, ByDestination, Flowlet, Adaptive, Spray>;

}  // namespace fabricsim::sim
