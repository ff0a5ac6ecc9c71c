// Which units have something to do in which window. The others cost nothing.
#pragma once

#include <bit>
#include <cassert>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "sim/engine/event.h"

namespace fabricsim::sim {

using WindowNumber = std::int64_t;  // Counted from time zero.
inline constexpr WindowNumber kNoWindow = std::numeric_limits<WindowNumber>::max();

// A ring of bitmaps for the coming windows, and a heap for those beyond it.
class Calendar {
 public:
  Calendar(std::size_t units, std::size_t ring_size);

  [[nodiscard]] WindowNumber current() const { return current_; }
  // Returns the first window after the current one in which a unit is due, or kNoWindow.
  [[nodiscard]] WindowNumber next() const;

  // Marks the unit as due in `window`, which is after the current one. Booking twice does no harm.
  void book(UnitId unit, WindowNumber window) {
    assert(window > current_);
    if (window - current_ >= std::ssize(ring_)) return book_far(unit, window);
    mark(page_of(window), unit);
  }

  // Forgets every booking.
  void reset(WindowNumber current);

  // Makes `window`, which is no later than next(), the current one, and calls visit(unit) for those
  // that are due in it. They come in order, as neighbours mostly send to the same inboxes.
  void open(WindowNumber window, const auto& visit) {
    Page& page = turn_to(window);
    if (!std::exchange(page.any, false)) return;
    for (std::size_t word = 0; word < page.words.size(); ++word) {
      while (page.words[word] != 0) {
        const int bit = std::countr_zero(page.words[word]);
        page.words[word] &= page.words[word] - 1;
        visit(static_cast<UnitId>((word * kWordBits) + bit));
      }
    }
  }
  // During open(): whether the unit is still to be visited. `unit` need not exist.
  [[nodiscard]] bool is_due(UnitId unit) {
    const std::vector<std::uint64_t>& words = page_of(current_).words;
    return unit / kWordBits < words.size() && (words[unit / kWordBits] & bit_of(unit)) != 0;
  }
  // During open(): cancels the visit to a unit that has already run with its group.
  void cancel_visit(UnitId unit) { page_of(current_).words[unit / kWordBits] &= ~bit_of(unit); }

 private:
  static constexpr std::size_t kWordBits = 64;

  struct Page {
    std::vector<std::uint64_t> words;
    bool any = false;
  };

  static std::uint64_t bit_of(UnitId unit) { return std::uint64_t{1} << (unit % kWordBits); }
  static void mark(Page& page, UnitId unit) {
    page.words[unit / kWordBits] |= bit_of(unit);
    page.any = true;
  }
  Page& page_of(WindowNumber window) { return ring_[window & (ring_.size() - 1)]; }
  Page& turn_to(WindowNumber window);
  void book_far(UnitId unit, WindowNumber window);

  WindowNumber current_ = -1;
  std::vector<Page> ring_;
  EarliestFirst<std::pair<WindowNumber, UnitId>> far_;
  // Each unit's last booking in `far_`. Without it, a unit that waits for a distant alarm would be
  // booked again after each of its windows.
  std::vector<WindowNumber> last_far_;
};

}  // namespace fabricsim::sim
