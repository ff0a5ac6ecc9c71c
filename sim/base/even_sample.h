// A uniform sample of bounded size from a run's rows (bottom-k sampling). Each row has a draw,
// which is a hash of its identity, and the rows with the lowest draws are kept. So the sample does
// not depend on the order in which rows are offered.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

namespace fabricsim::sim {

template <class Row>
class EvenSample {
 public:
  struct Drawn {
    std::uint64_t draw = 0;
    Row row;
  };

  // `most_rows` is at least 1.
  explicit EvenSample(std::size_t most_rows) : most_rows_{most_rows} {}

  // Returns the highest draw that a kept row can have. It never rises.
  [[nodiscard]] std::uint64_t highest_draw() const { return highest_draw_; }

  void offer(std::uint64_t draw, const Row& row) {
    if (draw > highest_draw_) return;
    drawn_.push_back({draw, row});
    if (drawn_.size() == 2 * most_rows_) keep_lowest_draws();
  }

  // Returns the sample, sorted by draw.
  std::vector<Drawn> take() {
    if (drawn_.size() > most_rows_) keep_lowest_draws();
    std::ranges::sort(drawn_, {}, &Drawn::draw);
    return std::move(drawn_);
  }

  // Returns the sample, sorted by one field of the rows.
  std::vector<Row> take_by(auto Row::* field) {
    if (drawn_.size() > most_rows_) keep_lowest_draws();
    std::ranges::sort(drawn_, {},
                      [&](const Drawn& each) { return std::pair{each.row.*field, each.draw}; });
    std::vector<Row> rows;
    rows.reserve(drawn_.size());
    for (const Drawn& each : drawn_) rows.push_back(each.row);
    return rows;
  }

 private:
  void keep_lowest_draws() {
    std::ranges::nth_element(drawn_, drawn_.begin() + most_rows_ - 1, {}, &Drawn::draw);
    drawn_.resize(most_rows_);
    highest_draw_ = drawn_.back().draw;
  }

  std::size_t most_rows_;
  std::uint64_t highest_draw_ = std::numeric_limits<std::uint64_t>::max();
  std::vector<Drawn> drawn_;
};

}  // namespace fabricsim::sim
