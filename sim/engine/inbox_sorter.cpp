#include "sim/engine/inbox_sorter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace fabricsim::sim {
namespace {

constexpr std::size_t kFewestForRadix = 24;
constexpr std::size_t kFewestForWideDigits = 100;

// A digit's count in each pass. One addition of a word then serves all passes.
using DigitCounts = std::array<std::uint16_t, 4>;

}  // namespace

void InboxSorter::grow(std::size_t count) {
  entries_.resize((2 * count) + 1);
  spare_.resize(entries_.size());
}

// Comparison sorts spend their time on mispredicted branches; this has none.
template <int kPasses, int kDigitBits>
void InboxSorter::radix_sort(std::size_t count) {
  constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;
  const auto digit = [](Entry entry, int pass) {
    return (entry >> (32 + (pass * kDigitBits))) & (kDigits - 1);
  };
  std::array<DigitCounts, kDigits> starts{};
  for (const Entry entry : std::span{entries_.data(), count}) {
    for (int pass = 0; pass < kPasses; ++pass) ++starts[digit(entry, pass)][pass];
  }
  std::uint64_t sums = 0;
#pragma GCC unroll 8
  for (DigitCounts& counts : starts) {
    const auto own = std::bit_cast<std::uint64_t>(counts);
    counts = std::bit_cast<DigitCounts>(sums);
    sums += own;
  }
#pragma GCC unroll 4
  for (int pass = 0; pass < kPasses; ++pass) {
    Entry* const sorted = spare_.data();
#pragma GCC unroll 2
    for (const Entry entry : std::span{entries_.data(), count}) {
      sorted[starts[digit(entry, pass)][pass]++] = entry;
    }
    entries_.swap(spare_);
  }
}

void InboxSorter::sort_entries(std::size_t count) {
  if (count < kFewestForRadix || count > std::numeric_limits<std::uint16_t>::max()) {
    return std::sort(entries_.data(), entries_.data() + count);
  }
  if (count < kFewestForWideDigits && key_bits_ <= 28) return radix_sort<4, 7>(count);
  if (key_bits_ <= 24) return radix_sort<3, 8>(count);
  if (key_bits_ <= 27) return radix_sort<3, 9>(count);
  radix_sort<4, 8>(count);
}

}  // namespace fabricsim::sim
