// Makes a call shorter for a sample, and leaves the way in which it runs as it is.
#pragma once

#include "traffic/collectives/planner.h"

namespace fabricsim::traffic {

// A call with the algorithm, protocol, channels and slices of a longer one.
struct ShortCall {
  CallPlan plan;     // Its ideal time is still the longer call's.
  double share = 1;  // Of the longer call's bytes.
};

// Returns a call with about `share` of the bytes, or more if so few would run differently.
ShortCall shorten(const CallPlan& whole, double share);

}  // namespace fabricsim::traffic
