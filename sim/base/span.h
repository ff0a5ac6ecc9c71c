// A stretch of simulated time.
#pragma once

#include <algorithm>

#include "sim/base/units.h"

namespace fabricsim::sim {

struct Span {
  Time from;
  Time to;

  [[nodiscard]] double length() const { return (to - from).real(); }
  [[nodiscard]] Span within(Span other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
};

}  // namespace fabricsim::sim
