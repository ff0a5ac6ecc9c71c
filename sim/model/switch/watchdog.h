// The PFC watchdog of one queue, as in SONiC: a queue that stays paused with packets waiting drops
// all its traffic, until it has not been paused for as long again.
#pragma once

#include "sim/base/units.h"

namespace fabricsim::sim {

class Watchdog {
 public:
  [[nodiscard]] bool dropping() const { return dropping_; }
  // When on_deadline() is due.
  [[nodiscard]] Time deadline() const { return deadline_; }

  void observe(Time now, Time patience, bool paused, bool has_packets) {
    const bool heading_for_change = dropping_ ? !paused : paused && has_packets;
    deadline_ = heading_for_change ? std::min(deadline_, now + patience) : kEndOfTime;
  }

  void on_deadline() {
    dropping_ = !dropping_;
    deadline_ = kEndOfTime;
  }

 private:
  Time deadline_ = kEndOfTime;
  bool dropping_ = false;
};

}  // namespace fabricsim::sim
