// Draws within a RapidCheck property.
#pragma once

#include <rapidcheck.h>

namespace fabricsim::testing {

// Over the whole range from the first case on, where RapidCheck would start small.
inline int between(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

}  // namespace fabricsim::testing
