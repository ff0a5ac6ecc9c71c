// The packets that reach one unit within one window, and their sorting.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

namespace fabricsim::sim {

template <class Packet>
struct Arrival {
  std::uint32_t key;  // The offset within the window, then the inlet.
  Packet packet;
};

template <class Packet>
using Inbox = std::vector<Arrival<Packet>>;

// Orders an inbox without moving its packets.
class InboxSorter {
 public:
  // An arrival's key above its position in the inbox.
  using Entry = std::uint64_t;
  static std::uint32_t key(Entry entry) { return static_cast<std::uint32_t>(entry >> 32); }
  static std::uint32_t position(Entry entry) { return static_cast<std::uint32_t>(entry); }

  explicit InboxSorter(int key_bits) : key_bits_{key_bits} {}

  // Valid until the next call.
  template <class Packet>
  std::span<const Entry> sort(const Inbox<Packet>& inbox) {
    const std::size_t count = inbox.size();
    if (entries_.size() < count) {
      entries_.resize(2 * count);
      spare_.resize(2 * count);
    }
    for (std::size_t i = 0; i < count; ++i) entries_[i] = (Entry{inbox[i].key} << 32) | i;
    const std::span entries{entries_.data(), count};
    if (std::ranges::is_sorted(entries)) return entries;
    if (count < kFewestForRadix) {
      std::ranges::sort(entries);
    } else if (count < kFewestForWideDigits) {
      radix_sort<4>(count);
    } else {
      radix_sort<3>(count);
    }
    return {entries_.data(), count};
  }

 private:
  static constexpr std::size_t kFewestForRadix = 32;
  static constexpr std::size_t kFewestForWideDigits = 400;

  // Comparison sorts spend their time on mispredicted branches; this has none.
  template <int kPasses>
  void radix_sort(std::size_t count) {
    constexpr std::size_t kMostDigits = std::size_t{1} << ((32 + kPasses - 1) / kPasses);
    const int digit_bits = (key_bits_ + kPasses - 1) / kPasses;
    const std::size_t digits = std::size_t{1} << digit_bits;
    const auto digit = [&](Entry entry, int pass) {
      return (entry >> (32 + (pass * digit_bits))) & (digits - 1);
    };
    std::array<std::array<std::uint32_t, kMostDigits>, kPasses> starts;
    for (auto& row : starts) std::fill_n(row.begin(), digits, 0);
    for (const Entry entry : std::span{entries_.data(), count}) {
      for (int pass = 0; pass < kPasses; ++pass) ++starts[pass][digit(entry, pass)];
    }
    std::array<std::uint32_t, kPasses> sums{};
    for (std::size_t value = 0; value < digits; ++value) {
      for (int pass = 0; pass < kPasses; ++pass) {
        sums[pass] += std::exchange(starts[pass][value], sums[pass]);
      }
    }
    for (int pass = 0; pass < kPasses; ++pass) {
      Entry* const sorted = spare_.data();
      for (const Entry entry : std::span{entries_.data(), count}) {
        sorted[starts[pass][digit(entry, pass)]++] = entry;
      }
      entries_.swap(spare_);
    }
  }

  int key_bits_;
  std::vector<Entry> entries_;
  std::vector<Entry> spare_;
};

}  // namespace fabricsim::sim
