// Sorts the arrivals of one window by the port by which they leave, and then by time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/engine/inbox_sorter.h"

namespace fabricsim::sim {

class Lane {
 public:
  using Entry = InboxSorter::Entry;

  void add(std::uint32_t key, std::size_t position) {
    if (next_ == limit_) [[unlikely]] {
      grow();
    }
    *next_++ = InboxSorter::entry(key, position);
  }
  [[nodiscard]] bool empty() const { return next_ == entries_.data(); }
  void clear() { next_ = entries_.data(); }

  // Empties the lane, and returns what it had in order of time. That is valid until the next add().
  std::span<const Entry> take() {
    const std::span<Entry> entries{entries_.data(), next_};
    clear();
    if (std::ranges::is_sorted(entries)) return entries;
    if (entries.size() <= 16) {
      sort_by_counting<16>(entries);
    } else if (entries.size() <= 32) {
      sort_by_counting<32>(entries);
    } else if (entries.size() <= 64) {
      sort_by_counting<64>(entries);
    } else {
      std::ranges::sort(entries);
    }
    return entries;
  }

 private:
  // An entry's place is the number of keys below its own, as no two are equal. This has no branch
  // to mispredict, and compiles to vector instructions, whose comparisons are signed.
  template <std::size_t kMost>
  [[gnu::noinline]] static void sort_by_counting(std::span<Entry> entries) {
    constexpr std::uint32_t kSign = 1U << 31;
    std::array<Entry, kMost> unsorted;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::array<std::int32_t, kMost> keys{};
    for (std::size_t i = 0; i < entries.size(); ++i) {
      unsorted[i] = entries[i];
      keys[i] = static_cast<std::int32_t>(InboxSorter::key(entries[i]) ^ kSign);
    }
    std::array<std::int32_t, kMost> places{};
    for (const std::int32_t other : std::span{keys}.first(entries.size())) {
#pragma GCC unroll 0
      for (std::size_t i = 0; i < kMost; ++i) places[i] += other < keys[i] ? 1 : 0;
    }
    for (std::size_t i = 0; i < entries.size(); ++i) entries[places[i]] = unsorted[i];
  }

  [[gnu::noinline]] void grow() {
    const std::size_t count = entries_.size();
    entries_.resize((2 * count) + 16);
    next_ = entries_.data() + count;
    limit_ = entries_.data() + entries_.size();
  }

  Entry* next_ = nullptr;
  Entry* limit_ = nullptr;
  std::vector<Entry> entries_;
};

}  // namespace fabricsim::sim
