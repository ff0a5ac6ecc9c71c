// A bounded, even sample of a run's rows. Each row has a draw, which is a hash of what the row is,
// and the rows with the lowest draws stay. So the sample does not depend on the order of offering.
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

  // No row with a higher draw will be kept. It only falls.
  [[nodiscard]] std::uint64_t highest_draw() const { return highest_draw_; }

  void offer(std::uint64_t draw, const Row& row) {
    if (draw > highest_draw_) return;
    drawn_.push_back({draw, row});
    if (drawn_.size() == 2 * most_rows_) keep_lowest_draws();
  }

  // In the order of their draws.
  std::vector<Drawn> take() {
    if (drawn_.size() > most_rows_) keep_lowest_draws();
    std::ranges::sort(drawn_, {}, &Drawn::draw);
    return std::move(drawn_);
  }

  // In the order of one of their fields.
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
