// Cache-line size and prefetching. A unit's state has left the cache by its next window, so the
// packet path asks for memory early.
#pragma once

#include <cstddef>
#include <cstdint>

namespace fabricsim::sim {

// Data that different threads write for every packet is aligned to this, to avoid false sharing.
inline constexpr std::size_t kCacheLine = 64;

// The engine prefetches a unit's state through this many levels of pointers before the unit runs.
inline constexpr int kPrefetchDepths = 4;

// Prefetches the cache line that is `lines` lines after `place`. The address need not be valid.
inline void prefetch(const void* place, std::size_t lines = 0) {
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(place) + (lines * kCacheLine);
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
  // Without this, g++ takes a function that only prefetches for one with no effect, and drops it.
  asm volatile("");
}

inline void prefetch_bytes(const void* place, std::size_t bytes) {
  for (std::size_t line = 0; line * kCacheLine < bytes; ++line) prefetch(place, line);
}

}  // namespace fabricsim::sim
