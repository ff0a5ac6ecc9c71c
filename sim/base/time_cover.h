// The union of many time intervals, kept in order to measure its total length.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/base/span.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

class TimeCover {
 public:
  // Adds an interval. Overlapping intervals that arrive in the order of their ends merge at once,
  // and take no more memory than their union needs.
  void add(Time from, Time to) {
    while (!spans_.empty() && spans_.back().to >= from && spans_.back().to <= to) {
      from = std::min(from, spans_.back().from);
      spans_.pop_back();
    }
    spans_.push_back({from, to});
  }

  void add(const TimeCover& other) { add(other.spans_); }
  void add(std::span<const Span> spans) { spans_.insert(spans_.end(), spans.begin(), spans.end()); }
  [[nodiscard]] std::span<const Span> spans() const { return spans_; }

  [[nodiscard]] Time length() && {
    std::ranges::sort(spans_, {}, &Span::from);
    Time length;
    Time covered_until;
    for (const auto& [from, to] : spans_) {
      length += std::max(to, covered_until) - std::max(from, covered_until);
      covered_until = std::max(covered_until, to);
    }
    return length;
  }

 private:
  std::vector<Span> spans_;
};

}  // namespace fabricsim::sim
