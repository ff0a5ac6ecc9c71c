// Random early marking at one port, by the queue that a packet leaves behind.
#pragma once

#include <limits>

#include "sim/api/config.h"
#include "sim/base/random.h"

namespace fabricsim::sim {

class EcnMarker {
 public:
  EcnMarker(const std::optional<EcnCurve>& curve, Rate port_rate) {
    if (!curve) return;
    const double scale = port_rate.real() / curve->for_rate.real();
    kmin_ = curve->kmin.real() * scale;
    kmax_ = curve->kmax.real() * scale;
    pmax_ = curve->pmax;
  }

  [[nodiscard]] bool may_mark(Bytes queue) const { return queue.real() > kmin_; }
  // Draws whether to mark. may_mark(queue) must hold.
  [[nodiscard]] bool marks(Bytes queue, RandomStream& random) const {
    const double depth = queue.real();
    return depth > kmax_ || random.chance(pmax_ * (depth - kmin_) / (kmax_ - kmin_));
  }

 private:
  double kmin_ = std::numeric_limits<double>::infinity();
  double kmax_ = 0;
  double pmax_ = 0;
};

}  // namespace fabricsim::sim
