// The union of many time intervals, kept in order to measure its total length.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::sim {

class TimeCover {
 public:
  // Adds an interval. Overlapping intervals that arrive in the order of their ends merge at once,
  // and take no more memory than their union needs.
  void add(Time from, Time to) {
    while (!spans_.empty() && spans_.back().second >= from && spans_.back().second <= to) {
      from = std::min(from, spans_.back().first);
      spans_.pop_back();
    }
    spans_.emplace_back(from, to);
  }

  void add(const TimeCover& other) {
    spans_.insert(spans_.end(), other.spans_.begin(), other.spans_.end());
  }

  [[nodiscard]] Time length() && {
    std::ranges::sort(spans_);
    Time length;
    Time covered_until;
    for (const auto& [from, to] : spans_) {
      length += std::max(to, covered_until) - std::max(from, covered_until);
      covered_until = std::max(covered_until, to);
    }
    return length;
  }

 private:
  std::vector<std::pair<Time, Time>> spans_;
};

}  // namespace fabricsim::sim
