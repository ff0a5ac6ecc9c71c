// The packets that reach one unit within one window.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "sim/base/cache.h"
#include "sim/engine/unit.h"

namespace fabricsim::sim {

template <class Packet>
struct Arrival {
  std::uint32_t key;  // The offset within the window, then the inlet.
  Packet packet;
};

// One window, and all that reaches one unit within it, in no particular order.
template <class Packet>
struct Batch {
  Time start;
  Time end;
  int inlet_bits = 0;
  std::span<const Arrival<Packet>> arrivals;

  [[nodiscard]] Time time_of(std::uint32_t key) const { return start + Time{key >> inlet_bits}; }
  [[nodiscard]] Inlet inlet_of(std::uint32_t key) const {
    return static_cast<Inlet>(key & ((1U << inlet_bits) - 1));
  }
};

// An empty inbox claims to be full, so one test per packet finds both its first and its last place.
template <class Packet>
class Inbox {
 public:
  [[nodiscard]] bool empty() const { return next_ == slots_.get(); }
  [[nodiscard]] bool needs_room() const { return next_ == limit_; }
  [[nodiscard]] std::span<const Arrival<Packet>> arrivals() const { return {slots_.get(), next_}; }

  Packet& push(std::uint32_t key, const Packet& packet) {
    Arrival<Packet>& arrival = *next_++;
    prefetch(&arrival, 2);
    arrival.key = key;
    arrival.packet = packet;
    return arrival.packet;
  }
  void append(std::span<const Arrival<Packet>> more) {
    make_room(more.size());
    next_ = std::ranges::copy(more, next_).out;
  }
  // Prefetches the first packets. The processor's own prefetcher finds the rest.
  void prefetch_start() const {
    prefetch_bytes(slots_.get(), std::min(arrivals().size_bytes(), 16 * kCacheLine));
  }
  void clear() { next_ = limit_ = slots_.get(); }

  // For a writer that keeps its place in a register: returns the free slots, and takes that place
  // back.
  [[nodiscard]] std::pair<Arrival<Packet>*, Arrival<Packet>*> room() const {
    return {next_, limit_};
  }
  void fill_until(Arrival<Packet>* next) { next_ = next; }

  void make_room(std::size_t more) {
    const std::size_t needed = arrivals().size() + more;
    if (needed > capacity_) {
      capacity_ = needed + (needed / 2) + kLeastSpare;
      auto larger = std::make_unique_for_overwrite<Slots>(capacity_);
      next_ = std::ranges::copy(arrivals(), larger.get()).out;
      slots_ = std::move(larger);
    }
    limit_ = slots_.get() + capacity_;
  }

 private:
  using Slots = Arrival<Packet>[];  // NOLINT(modernize-avoid-c-arrays): of a run-time length.
  static constexpr std::size_t kLeastSpare = 3;

  Arrival<Packet>* next_ = nullptr;
  Arrival<Packet>* limit_ = nullptr;
  std::unique_ptr<Slots> slots_;
  std::size_t capacity_ = 0;
};

}  // namespace fabricsim::sim
