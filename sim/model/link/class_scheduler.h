// Which traffic class of a port sends next.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "sim/api/config.h"

namespace fabricsim::sim {

// Weighted scheduling is start-time fair queueing: traffic classes share bytes, and save up nothing
// when idle.
class ClassScheduler {
 public:
  explicit ClassScheduler(const ClassConfig& classes)
      : classes_{&classes}, weighted_{classes.scheduling == Scheduling::weighted} {}

  // Here and in choose(), `ready` is not empty.
  static TrafficClass highest(ClassMask ready) {
    return static_cast<TrafficClass>(std::bit_width(ready) - 1);
  }
  [[nodiscard]] TrafficClass choose(ClassMask ready) const {
    TrafficClass best = highest(ready);
    if (!weighted_) return best;
    for (TrafficClass traffic_class = best; traffic_class-- > 0;) {
      if ((ready & mask_of(traffic_class)) != 0 && start_of(traffic_class) < start_of(best)) {
        best = traffic_class;
      }
    }
    return best;
  }

  void on_sent(TrafficClass traffic_class, Bytes size) {
    if (!weighted_) return;
    clock_ = start_of(traffic_class);
    const std::int64_t weight = classes_->weights[classes_->priorities[traffic_class]];
    finish_[traffic_class] = clock_ + (size.real() / static_cast<double>(weight));
  }

 private:
  [[nodiscard]] double start_of(TrafficClass traffic_class) const {
    return std::max(clock_, finish_[traffic_class]);
  }

  const ClassConfig* classes_;
  bool weighted_;
  double clock_ = 0;
  std::array<double, kPriorities> finish_{};
};

}  // namespace fabricsim::sim
