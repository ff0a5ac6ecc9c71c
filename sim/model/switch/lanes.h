// Sorts the arrivals of one window by the port by which they leave, and then by time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "sim/engine/inbox_sorter.h"

namespace fabricsim::sim {

class Lanes {
 public:
  using Entry = InboxSorter::Entry;

  // Each port gets the list of the arrivals for which port_for(packet) returns it.
  template <class Packet>
  void fill(std::size_t ports, std::span<const Arrival<Packet>> arrivals, const auto& port_for) {
    if (links_.size() < arrivals.size()) {
      links_.resize(2 * arrivals.size());
      entries_.resize(links_.size());
    }
    firsts_.assign(ports, kEnd);
    std::uint32_t* const links = links_.data();
    std::uint32_t* const firsts = firsts_.data();
    // In one loop, each load would wait for the address of a store, and so for a whole route.
    for (std::size_t i = 0; i < arrivals.size(); ++i) links[i] = port_for(arrivals[i].packet);
    for (auto i = static_cast<std::uint32_t>(arrivals.size()); i-- > 0;) {
      links[i] = std::exchange(firsts[links[i]], i);
    }
  }

  [[nodiscard]] bool is_empty(std::size_t port) const { return firsts_[port] == kEnd; }

  // Returns a port's arrivals in order of time. That is valid until the next call.
  template <class Packet>
  std::span<const Entry> sorted(std::size_t port, std::span<const Arrival<Packet>> arrivals) {
    Entry* next = entries_.data();
    const std::uint32_t* const links = links_.data();
    Entry last = 0;
    bool is_sorted = true;
    for (std::uint32_t i = firsts_[port]; i != kEnd; i = links[i]) {
      const Entry entry = *next++ = InboxSorter::entry(arrivals[i].key, i);
      is_sorted &= entry >= std::exchange(last, entry);
    }
    const std::span<Entry> entries{entries_.data(), next};
    if (!is_sorted) sort(entries);
    return entries;
  }

 private:
  static constexpr std::uint32_t kEnd = ~std::uint32_t{0};

  [[gnu::noinline]] static void sort(std::span<Entry> entries) {
    if (entries.size() <= 16) return sort_by_counting<16>(entries);
    if (entries.size() <= 32) return sort_by_counting<32>(entries);
    if (entries.size() <= 64) return sort_by_counting<64>(entries);
    std::ranges::sort(entries);
  }

  // An entry's place is the number of keys below its own, as no two are equal. This has no branch
  // to mispredict, and compiles to vector instructions, whose comparisons are signed.
  template <std::size_t kMost>
  static void sort_by_counting(std::span<Entry> entries) {
    constexpr std::uint32_t kSign = 1U << 31;
    std::array<Entry, kMost> unsorted;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::array<std::int32_t, kMost> keys{};
    for (std::size_t i = 0; i < entries.size(); ++i) {
      unsorted[i] = entries[i];
      keys[i] = static_cast<std::int32_t>(InboxSorter::key(entries[i]) ^ kSign);
    }
    std::array<std::int32_t, kMost> places{};
    for (const std::int32_t other : std::span{keys}.first(entries.size())) {
#pragma GCC unroll 1
      for (std::size_t i = 0; i < kMost; ++i) places[i] += other < keys[i] ? 1 : 0;
    }
    for (std::size_t i = 0; i < entries.size(); ++i) entries[places[i]] = unsorted[i];
  }

  std::vector<std::uint32_t> firsts_;  // By port: the position of its first arrival.
  std::vector<std::uint32_t> links_;   // By position: that of the port's next arrival.
  std::vector<Entry> entries_;
};

}  // namespace fabricsim::sim
