#pragma once

#include <chrono>
#include <string_view>

namespace fabricsim::tools {

// Draws a bar on standard error if that is a terminal, and erases it when destroyed.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  [[nodiscard]] bool visible() const { return visible_; }
  void update(double share_done, std::string_view detail);

 private:
  using Clock = std::chrono::steady_clock;

  bool visible_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_draw_ = started_;
};

}  // namespace fabricsim::tools
