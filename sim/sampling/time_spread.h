// Adds up amounts that are each spread evenly over a span of time, into bins of equal width.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::sim {

// It takes the same time for a span of any length.
class TimeSpread {
 public:
  // No span may end after `end`.
  TimeSpread(Time width, Time end)
      : width_{width}, parts_(bin_of(end) + 1), changes_(parts_.size()) {}

  void add(Time from, Time to, double amount) {
    const std::size_t first = bin_of(from);
    const std::size_t last = bin_of(to);
    if (first == last) {
      parts_[first] += amount;
      return;
    }
    const double rate = amount / (to - from).real();
    parts_[first] += rate * (start_of(first + 1) - from).real();
    parts_[last] += rate * (to - start_of(last)).real();
    changes_[first + 1] += rate * width_.real();
    changes_[last] -= rate * width_.real();
  }

  [[nodiscard]] std::vector<double> bins() const {
    std::vector<double> bins = parts_;
    double full = 0;
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      full += changes_[bin];
      bins[bin] += std::max(0.0, full);
    }
    return bins;
  }

 private:
  [[nodiscard]] std::size_t bin_of(Time time) const {
    return static_cast<std::size_t>(time.count() / width_.count());
  }
  [[nodiscard]] Time start_of(std::size_t bin) const {
    return width_ * static_cast<std::int64_t>(bin);
  }

  Time width_;
  std::vector<double> parts_;    // From spans that cover a part of the bin.
  std::vector<double> changes_;  // In what the spans add that cover a bin whole.
};

}  // namespace fabricsim::sim
