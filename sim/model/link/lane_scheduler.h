// Which lane of a port sends next.
#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "sim/config.h"

namespace fabricsim::sim {

// Weighted scheduling is start-time fair queueing: lanes share bytes, and save up nothing when
// idle.
class LaneScheduler {
 public:
  explicit LaneScheduler(const ClassConfig& classes)
      : classes_{&classes}, weighted_{classes.scheduling == Scheduling::weighted} {}

  // `ready` is not empty.
  static Lane highest(LaneMask ready) { return static_cast<Lane>(std::bit_width(ready) - 1); }
  [[nodiscard]] Lane choose(LaneMask ready) const {
    Lane best = highest(ready);
    if (!weighted_) return best;
    for (Lane lane = best; lane-- > 0;) {
      if ((ready & mask_of(lane)) != 0 && start_of(lane) < start_of(best)) best = lane;
    }
    return best;
  }

  void on_sent(Lane lane, Bytes size) {
    if (!weighted_) return;
    clock_ = start_of(lane);
    const std::int64_t weight = classes_->weights[classes_->priorities[lane]];
    finish_[lane] = clock_ + (size.real() / static_cast<double>(weight));
  }

 private:
  [[nodiscard]] double start_of(Lane lane) const { return std::max(clock_, finish_[lane]); }

  const ClassConfig* classes_;
  bool weighted_;
  double clock_ = 0;
  std::array<double, kPriorities> finish_{};
};

}  // namespace fabricsim::sim
