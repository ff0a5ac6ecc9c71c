// The timeout of something that must be acknowledged. It doubles from `first` to `longest`, and
// only waits of that length use up retries.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/base/units.h"

namespace fabricsim::sim {

class RetryTimer {
 public:
  struct Rule {
    Time first;
    Time longest;
    std::int64_t retries = 0;
    Time not_before;  // Nothing can be lost until then. With kEndOfTime the timer never runs.
  };

  explicit RetryTimer(const Rule& rule) : rule_{rule}, wait_{rule.first} {}

  [[nodiscard]] bool enabled() const { return rule_.not_before != kEndOfTime; }
  [[nodiscard]] Time deadline() const { return deadline_; }
  // When the wait that ends at deadline() began.
  [[nodiscard]] Time waiting_since() const { return deadline_ - wait_; }
  [[nodiscard]] bool retrying() const { return retrying_; }
  [[nodiscard]] Time gave_up_at() const { return gave_up_at_; }
  [[nodiscard]] bool gave_up() const { return gave_up_at_ != kNotReached; }

  void start_unless_running(Time now) {
    if (!enabled() || gave_up() || deadline_ != kEndOfTime) return;
    deadline_ = std::max(now + wait_, rule_.not_before);
  }
  void stop() { deadline_ = kEndOfTime; }

  // Stops the timer and restores its retries. Where queues make round trips long, the first wait is
  // longer.
  void on_progress(Time round_trip = {}) {
    stop();
    wait_ = std::clamp(round_trip * 2, rule_.first, rule_.longest);
    retrying_ = false;
    retries_used_ = 0;
  }

  void expire(Time now) {
    stop();
    retrying_ = true;
    if (wait_ == rule_.longest && ++retries_used_ > rule_.retries) gave_up_at_ = now;
    wait_ = std::min(wait_ * 2, rule_.longest);
  }

 private:
  Rule rule_;
  Time wait_;
  Time deadline_ = kEndOfTime;
  bool retrying_ = false;
  std::int64_t retries_used_ = 0;
  Time gave_up_at_ = kNotReached;
};

}  // namespace fabricsim::sim
