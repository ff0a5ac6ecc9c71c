// Amounts over time, as cells that are in order and do not overlap. Time without a cell had none.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim/engine/cache.h"
#include "sim/units.h"

namespace fabricsim::sim {

struct Span {
  Time from;
  Time to;

  [[nodiscard]] double length() const { return (to - from).real(); }
  [[nodiscard]] Span within(Span other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
};

// `Amounts` has absorb(later).
template <class Amounts>
class Track {
 public:
  struct Cell {
    Time from;
    Time to;
    Amounts amounts;

    [[nodiscard]] double share_in(Span span) const {
      return span.within({from, to}).length() / (to - from).real();
    }
    // False, and unchanged, if the two together would be longer than `grain`.
    bool absorb(const Cell& later, Time grain) {
      if (later.to - from > grain) return false;
      to = later.to;
      amounts.absorb(later.amounts);
      return true;
    }
  };

  [[nodiscard]] std::size_t size() const { return cells_.size(); }

  // Calls visit(cell) for each that overlaps `span`, in order, while that returns true.
  void visit_while(Span span, const auto& visit) const {
    auto cell = first_after(span.from);
    while (cell != cells_.end() && cell->from < span.to && visit(*cell)) ++cell;
  }

  // False if the last cell has absorbed it.
  bool add(const Cell& cell, Time grain) {
    if (!cells_.empty() && cells_.back().absorb(cell, grain)) return false;
    cells_.push_back(cell);
    return true;
  }
  void prefetch_end() const {
    if (!cells_.empty()) prefetch_bytes(&cells_.back(), 2 * kCacheLine);
  }

  void forget_until(Time time) { cells_.erase(cells_.begin(), first_after(time)); }

  void coarsen(Time grain) {
    std::size_t kept = 0;
    for (const Cell& cell : cells_) {
      if (kept == 0 || !cells_[kept - 1].absorb(cell, grain)) cells_[kept++] = cell;
    }
    cells_.resize(kept);
  }

 private:
  [[nodiscard]] auto first_after(Time time) const {
    return std::ranges::upper_bound(cells_, time, {}, &Cell::to);
  }

  std::vector<Cell> cells_;
};

}  // namespace fabricsim::sim
