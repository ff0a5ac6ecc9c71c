#include "traffic/flows/size_distribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string_view>

#include "sim/base/numbers.h"
#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

SizeDistribution::SizeDistribution(const std::filesystem::path& path) {
  TextFile file = load_text(path);
  std::ranges::replace_if(
      file.text, [](char letter) { return letter == ',' || letter == ';'; }, ' ');
  Lines lines{file};
  FileLocation last = file.whole();
  while (lines.next()) {
    const std::vector<std::string_view> words = lines.words();
    // Lines before the first row may be a title or a heading, and are skipped.
    if (words.empty() || (points_.empty() && std::ranges::none_of(words.front(), is_digit))) {
      continue;
    }
    last = lines.place();
    if (words.size() != 2) {
      last.refuse(
          "expected a size in bytes and the percentage of flows up to it, such as '4000 50' or "
          "'4000 99.5'");
    }
    const Point point{.bytes = parse_number(words[0], "the size", kLargestMessage.real(), last),
                      .share = parse_number(words[1], "the percentage", 100, last)};
    if (!points_.empty() &&
        (point.bytes < points_.back().bytes || point.share < points_.back().share)) {
      last.refuse("sizes and percentages must rise from row to row");
    }
    // Flows below the first row's share have the first row's size.
    if (points_.empty()) points_.push_back({.bytes = point.bytes, .share = 0});
    points_.push_back(point);
  }
  const double whole = points_.empty() ? 0 : points_.back().share;
  if (whole != 100 && whole != 1) {
    last.refuse("the last row must reach 100, or 1 if the rows give shares");
  }
  for (Point& point : points_) point.share /= whole;
  if (mean() < 1) last.refuse("the mean size is below one byte");
}

double SizeDistribution::mean() const {
  double sum = 0;
  for (std::size_t i = 1; i < points_.size(); ++i) {
    sum +=
        (points_[i].share - points_[i - 1].share) * (points_[i].bytes + points_[i - 1].bytes) / 2;
  }
  return sum;
}

Bytes SizeDistribution::quantile(double share) const {
  const auto above = std::ranges::upper_bound(points_, share, {}, &Point::share);
  const Point& below = *std::prev(above);
  const double bytes = below.bytes + ((above->bytes - below.bytes) * (share - below.share) /
                                      (above->share - below.share));
  return std::max(1_B, Bytes{std::llround(bytes)});
}

}  // namespace fabricsim::traffic
