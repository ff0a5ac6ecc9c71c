#include "tools/terminal/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace fabricsim::tools {
namespace {

constexpr const char* kEraseLine = "\r\033[K";
constexpr int kWidth = 30;
constexpr std::chrono::milliseconds kRedrawEvery{100};

}  // namespace

ProgressBar::ProgressBar() : visible_{isatty(STDERR_FILENO) != 0} {}

ProgressBar::~ProgressBar() {
  if (visible_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::update(double share_done, std::string_view detail) {
  const Clock::time_point now = Clock::now();
  if (!visible_ || now < next_draw_) return;
  next_draw_ = now + kRedrawEvery;
  share_done = std::clamp(share_done, 0.0, 1.0);
  const double elapsed = std::chrono::duration<double>{now - started_}.count();
  const std::string left =
      elapsed > 1 && share_done > 0
          ? fmt::format(", about {:.0f} s left", (elapsed / share_done) - elapsed)
          : "";
  fmt::print(stderr, "{}[{:<{}}] {:3.0f}%  {}{}", kEraseLine,
             std::string(static_cast<std::size_t>(share_done * kWidth), '#'), kWidth,
             100 * share_done, detail, left);
}

}  // namespace fabricsim::tools
