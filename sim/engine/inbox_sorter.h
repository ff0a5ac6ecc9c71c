// Puts the packets of an inbox in the order of their arrival, without moving them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/engine/inbox.h"

namespace fabricsim::sim {

class InboxSorter {
 public:
  // An arrival's key above its position in the inbox.
  using Entry = std::uint64_t;
  static Entry entry(std::uint32_t key, std::size_t position) {
    return (Entry{key} << 32) | position;
  }
  static std::uint32_t key(Entry entry) { return static_cast<std::uint32_t>(entry >> 32); }
  static std::uint32_t position(Entry entry) { return static_cast<std::uint32_t>(entry); }

  explicit InboxSorter(int key_bits) : key_bits_{key_bits} {}

  // Leaves out the packets for which skips(packet) is true. The result is valid until the next
  // call. The caller may use one more entry after its end.
  template <class Packet>
  std::span<Entry> sort(std::span<const Arrival<Packet>> inbox, const auto& skips) {
    if (entries_.size() <= inbox.size()) grow(inbox.size());
    Entry* const entries = entries_.data();
    std::size_t count = 0;
    for (std::size_t i = 0; i < inbox.size(); ++i) {
      entries[count] = entry(inbox[i].key, i);
      count += skips(inbox[i].packet) ? 0 : 1;
    }
    if (!std::is_sorted(entries, entries + count)) sort_entries(count);
    return {entries_.data(), count};
  }

 private:
  void grow(std::size_t count);
  void sort_entries(std::size_t count);
  template <int kPasses, int kDigitBits>
  void radix_sort(std::size_t count);

  int key_bits_;
  std::vector<Entry> entries_;
  std::vector<Entry> spare_;
};

}  // namespace fabricsim::sim
