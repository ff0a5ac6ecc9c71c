#include "sim/api/schemes.h"

#include <span>

#include "sim/model/balancing/all.h"
#include "sim/model/congestion/all.h"
#include "sim/model/transport/all.h"

namespace fabricsim::sim {

std::span<const SchemeType<Feedback>> congestion_controls() {
  static const auto types = CongestionControls::describe<Feedback>();
  return types;
}

std::span<const SchemeType<Recovery>> transports() {
  static const auto types = Transports::describe<Recovery>();
  return types;
}

std::span<const SchemeType<Reordering>> balancers() {
  static const auto types = Balancers::describe<Reordering>();
  return types;
}

}  // namespace fabricsim::sim
