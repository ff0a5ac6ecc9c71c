// The scale-up network (NVLink), modelled by the slice: each GPU sends one slice at a time and
// receives one at a time, and the switch between them never blocks.
#pragma once

#include <algorithm>

#include "sim/base/units.h"

namespace fabricsim::sim {

// One direction of one GPU's link.
class ScaleUpLink {
 public:
  struct Turn {
    Time start;
    Time finish;
  };

  Turn reserve(Time now, Bytes size, Rate rate) {
    const Time start = std::max(now, free_at_);
    free_at_ = std::min(start + transmit_time(size, rate), kEndOfTime);
    return {.start = start, .finish = free_at_};
  }

 private:
  Time free_at_;
};

struct ScaleUpPort {
  ScaleUpLink out;
  ScaleUpLink in;
};

}  // namespace fabricsim::sim
