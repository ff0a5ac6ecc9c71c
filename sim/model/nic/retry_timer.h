// The timeout of something that must be acknowledged. It doubles each time in a row that it
// expires.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/units.h"

namespace fabricsim::sim {

class RetryTimer {
 public:
  // With a timeout of kEndOfTime it never runs.
  RetryTimer(Time timeout, std::int64_t retries) : timeout_{timeout}, retries_{retries} {}

  [[nodiscard]] bool enabled() const { return timeout_ != kEndOfTime; }
  [[nodiscard]] Time deadline() const { return deadline_; }
  [[nodiscard]] bool retrying() const { return expiries_ > 0; }
  [[nodiscard]] Time gave_up_at() const { return gave_up_at_; }
  [[nodiscard]] bool gave_up() const { return gave_up_at_ != kNotReached; }

  void start_unless_running(Time now) {
    constexpr std::int64_t kMostDoublings = 7;
    if (!enabled() || gave_up() || deadline_ != kEndOfTime) return;
    deadline_ = now + (timeout_ * (std::int64_t{1} << std::min(expiries_, kMostDoublings)));
  }
  void stop() { deadline_ = kEndOfTime; }
  void on_progress() {
    stop();
    expiries_ = 0;
  }

  void expire(Time now) {
    stop();
    if (++expiries_ > retries_) gave_up_at_ = now;
  }

 private:
  Time timeout_;
  std::int64_t retries_;
  Time deadline_ = kEndOfTime;
  std::int64_t expiries_ = 0;
  Time gave_up_at_ = kNotReached;
};

}  // namespace fabricsim::sim
