// Amounts over time, as cells that are in order and do not overlap. Time without a cell had none.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "sim/base/cache.h"
#include "sim/base/span.h"
#include "sim/base/units.h"

namespace fabricsim::sim {

// `Amounts` must have absorb(later), which adds a later cell to an earlier one.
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
    void absorb(Time until, const Amounts& later) {
      to = until;
      amounts.absorb(later);
    }
  };

  [[nodiscard]] std::size_t size() const { return earlier_.size() + (last_ ? 1 : 0); }
  void reserve(std::size_t cells) { earlier_.reserve(cells); }

  // Calls visit(cell) for each cell that overlaps `span`, in order, while that returns true.
  void visit_while(Span span, const auto& visit) const {
    if (!last_ || last_->to <= span.from) return;
    for (auto cell = first_after(span.from); cell != earlier_.end(); ++cell) {
      if (cell->from >= span.to || !visit(*cell)) return;
    }
    if (last_->from < span.to) visit(*last_);
  }

  // Returns true if this makes a new cell. The last cell absorbs it while that stays within
  // `grain`.
  bool add(Span span, Amounts amounts, Time grain) {
    if (last_ && span.to - last_->from <= grain) {
      last_->absorb(span.to, amounts);
      return false;
    }
    if (last_) {
      earlier_.push_back(*last_);
      prefetch(&earlier_.back(), 1);
    }
    // Field by field, as a copy of the whole would wait for them to reach the cache.
    Cell& cell = last_.emplace(Cell{});
    cell.from = span.from;
    cell.absorb(span.to, amounts);
    return true;
  }

  void forget_until(Time time) {
    earlier_.erase(earlier_.begin(), first_after(time));
    if (last_ && last_->to <= time) last_.reset();
  }

  void coarsen(Time grain) {
    if (!last_) return;
    earlier_.push_back(*last_);
    std::size_t kept = 0;
    for (const Cell& cell : earlier_) {
      if (kept == 0 || cell.to - earlier_[kept - 1].from > grain) {
        earlier_[kept++] = cell;
      } else {
        earlier_[kept - 1].absorb(cell.to, cell.amounts);
      }
    }
    last_ = earlier_[kept - 1];
    earlier_.resize(kept - 1);
  }

 private:
  [[nodiscard]] auto first_after(Time time) const {
    return std::ranges::upper_bound(earlier_, time, {}, &Cell::to);
  }

  std::vector<Cell> earlier_;
  std::optional<Cell> last_;  // Kept apart because it changes often, and the others are not cached.
};

}  // namespace fabricsim::sim
