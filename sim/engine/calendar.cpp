#include "sim/engine/calendar.h"

#include <algorithm>

namespace fabricsim::sim {

Calendar::Calendar(std::size_t units, std::size_t ring_size)
    : ring_(ring_size, Page{.words = std::vector<std::uint64_t>((units / kWordBits) + 1)}),
      last_far_(units, kNoWindow) {}

WindowNumber Calendar::next() const {
  const WindowNumber far = far_.empty() ? kNoWindow : far_.top().first;
  for (WindowNumber window = current_ + 1; window < current_ + std::ssize(ring_); ++window) {
    if (ring_[window & (ring_.size() - 1)].any) return std::min(window, far);
  }
  return far;
}

void Calendar::reset(WindowNumber current) {
  current_ = current;
  for (Page& page : ring_) {
    if (std::exchange(page.any, false)) std::ranges::fill(page.words, 0);
  }
  while (!far_.empty()) last_far_[pop_earliest(far_).second] = kNoWindow;
}

Calendar::Page& Calendar::turn_to(WindowNumber window) {
  current_ = window;
  Page& page = page_of(window);
  while (!far_.empty() && far_.top().first == window) mark(page, pop_earliest(far_).second);
  return page;
}

void Calendar::book_far(UnitId unit, WindowNumber window) {
  if (std::exchange(last_far_[unit], window) != window) far_.emplace(window, unit);
}

}  // namespace fabricsim::sim
