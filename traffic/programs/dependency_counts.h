// Counts, for each task that waits for several others, how many of those are done.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace fabricsim::traffic {

// A hash table with linear probing. It holds only the tasks that have some dependencies met and
// wait for more, and allocates nothing per task.  That matters to the sampled mode, which spends
// most of its time running programs.
class DependencyCounts {
 public:
  // Counts one more for a task. Returns true, and forgets the task, if it now has all of `needed`.
  bool count(std::uint32_t task, std::uint32_t needed) {
    if (2 * (size_ + 1) > cells_.size()) grow();
    const std::size_t place = find(task);
    Cell& cell = cells_[place];
    cell.task = task;
    size_ += cell.count == 0 ? 1 : 0;
    if (++cell.count < needed) return false;
    erase(place);
    return true;
  }

 private:
  struct Cell {
    std::uint32_t task = 0;
    std::uint32_t count = 0;  // Zero if the cell is free.
  };

  [[nodiscard]] std::size_t wrap(std::size_t place) const { return place & (cells_.size() - 1); }
  [[nodiscard]] std::size_t home_of(std::uint32_t task) const {
    return wrap((task * std::uint64_t{0x9e3779b97f4a7c15}) >> 32);
  }

  // Returns the task's cell, or the free one that it would take.
  [[nodiscard]] std::size_t find(std::uint32_t task) const {
    std::size_t place = home_of(task);
    while (cells_[place].count > 0 && cells_[place].task != task) place = wrap(place + 1);
    return place;
  }

  // Later cells move up into the gap, where a search would else stop short of them.
  void erase(std::size_t gap) {
    for (std::size_t place = wrap(gap + 1); cells_[place].count > 0; place = wrap(place + 1)) {
      if (wrap(place - home_of(cells_[place].task)) < wrap(place - gap)) continue;
      cells_[std::exchange(gap, place)] = cells_[place];
    }
    cells_[gap] = {};
    --size_;
  }

  void grow() {
    const std::vector<Cell> old =
        std::exchange(cells_, std::vector<Cell>(cells_.empty() ? 8 : 2 * cells_.size()));
    for (const Cell& cell : old) {
      if (cell.count > 0) cells_[find(cell.task)] = cell;
    }
  }

  std::vector<Cell> cells_;  // Their number is zero or a power of two.
  std::size_t size_ = 0;
};

}  // namespace fabricsim::traffic
