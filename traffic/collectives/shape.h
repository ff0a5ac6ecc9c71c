// How the ranks of a group fall into islands: runs of ranks that one scale-up network joins.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "traffic/collectives/collective.h"
#include "traffic/collectives/gpu.h"

namespace fabricsim::traffic {

// An island is usually a server. Groups of one shape share their channels' scripts.
class Shape {
 public:
  // Where a rank stands, as PXN sees it. Each is numbered in the order in which the ranks reach it.
  struct Position {
    std::uint32_t server = 0;
    std::uint32_t domain = 0;
    std::optional<std::uint32_t> rail;
    auto operator<=>(const Position&) const = default;
  };

  // Of each rank in turn.
  explicit Shape(std::span<const Gpu> gpus);

  [[nodiscard]] Rank ranks() const { return starts_.back(); }
  [[nodiscard]] Rank islands() const { return static_cast<Rank>(starts_.size() - 1); }
  [[nodiscard]] Rank size_of(Rank island) const { return starts_[island + 1] - starts_[island]; }
  [[nodiscard]] Rank largest_island() const {
    Rank largest = 0;
    for (Rank island = 0; island < islands(); ++island) {
      largest = std::max(largest, size_of(island));
    }
    return largest;
  }
  // Positions count round the island.
  [[nodiscard]] Rank rank_at(Rank island, std::int64_t position) const {
    return starts_[island] + static_cast<Rank>(position % size_of(island));
  }
  [[nodiscard]] bool same_island(Rank first, Rank second) const {
    return std::ranges::upper_bound(starts_, first) == std::ranges::upper_bound(starts_, second);
  }

  // By rank. Empty if PXN relays nothing in the group: it is off, or the group has one rail.
  [[nodiscard]] std::span<const Position> positions() const { return positions_; }

  bool operator<(const Shape& other) const {
    return std::tie(starts_, positions_) < std::tie(other.starts_, other.positions_);
  }

 private:
  std::vector<Rank> starts_;
  std::vector<Position> positions_;
};

}  // namespace fabricsim::traffic
