// No congestion control: a queue pair sends whenever flow control lets it.
#pragma once

#include <cstdint>
#include <string_view>

#include "sim/model/congestion/congestion_control.h"

namespace fabricsim::sim {

// It is final because a scheme that inherited these functions could misspell its own unnoticed.
class LineRate final {
 public:
  static constexpr std::string_view kName = kNoCongestionControl;
  using Settings = NoSettings;
  static Feedback traits(const Settings& /*settings*/) { return {}; }

  LineRate(const Settings& /*settings*/, const PathFacts& /*path*/) {}

  static Allowance allowance(Time /*now*/) { return {}; }
  void on_sent(Time /*now*/, Bytes /*size*/) {}
  void on_ack(const AckFacts& /*ack*/) {}
  void on_cnp(Time /*now*/) {}
  void on_loss(Bytes /*size*/) {}
  void on_switches_restart(Time /*span*/) {}
  static std::int64_t rate_cuts() { return 0; }
};

}  // namespace fabricsim::sim
