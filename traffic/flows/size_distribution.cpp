#include "traffic/flows/size_distribution.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/numbers.h"
#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

namespace {

// Files that round their shares may end this far from the whole.
constexpr double kRounding = 1.001e-3;

// Splits a row into its cells, without quotes and percent signs. A comma is a decimal mark if
// something else sets the cells apart.
std::vector<std::string> cells_of(std::string_view line) {
  std::string text{take_until(line, '#')};
  const auto cells = [&] {
    std::vector<std::string> found;
    for (std::string_view word : split_words(text)) {
      while (word.starts_with(',')) word.remove_prefix(1);
      while (word.ends_with(',')) word.remove_suffix(1);
      if (!word.empty()) found.emplace_back(word);
    }
    return found;
  };
  std::ranges::replace_if(text, [](char letter) { return contains(";|%\"", {&letter, 1}); }, ' ');
  if (cells().size() == 1) std::ranges::replace(text, ',', ' ');
  return cells();
}

bool uses_decimal_comma(const TextFile& file) {
  for (Lines lines{file}; lines.next();) {
    const std::vector<std::string> cells = cells_of(lines.text());
    if (cells.size() == 2 && is_digit(cells[1].front()) && contains(cells[1], ",")) return true;
  }
  return false;
}

void check_heading(std::string_view heading, const FileLocation& place) {
  std::string text = lower_case(heading);
  std::ranges::replace_if(text, [](char letter) { return !is_letter(letter); }, ' ');
  for (const std::string_view word : split_words(text)) {
    if (is_among(word, "kb kib kbytes mb mib mbytes gb gib packets pkts")) {
      place.refuse(
          fmt::format("the heading names the unit {}; give the sizes in bytes", excerpt(word)));
    }
  }
}

double parse_size(std::string cell, bool has_decimal_comma, const FileLocation& place) {
  const char mark = cell.size() > 4 ? cell[cell.size() - 4] : ' ';
  if (mark == ',' || (mark == '.' && has_decimal_comma)) {
    place.refuse(
        fmt::format("the size is {}, whose '{}' could be a decimal mark or set thousands apart; "
                    "write it without",
                    excerpt(cell), mark));
  }
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell, "the size", kLargestMessage.real(), place);
}

double parse_percentage(std::string cell, const FileLocation& place) {
  std::ranges::replace(cell, ',', '.');
  return parse_number(cell, "the percentage", 100 * (1 + kRounding), place);
}

}  // namespace

SizeDistribution::SizeDistribution(const std::filesystem::path& path) {
  const TextFile file = load_text(path);
  const bool has_decimal_comma = uses_decimal_comma(file);
  bool has_percent_sign = false;
  Lines lines{file};
  FileLocation last = file.whole();
  while (lines.next()) {
    const std::vector<std::string> words = cells_of(lines.text());
    // Lines before the first row may be a title or a heading, and are skipped.
    if (words.empty() || (points_.empty() && std::ranges::none_of(words.front(), is_digit))) {
      if (words.size() > 1) check_heading(lines.text(), lines.place());
      continue;
    }
    last = lines.place();
    if (words.size() != 2) {
      last.refuse(
          "expected a size in bytes and the percentage of flows up to it, such as '4000 50' or "
          "'4000 99.5'; the files of pFabric and Homa have other columns, and may count packets");
    }
    has_percent_sign |= contains(lines.text().substr(0, lines.text().find('#')), "%");
    const Point point{.bytes = parse_size(words[0], has_decimal_comma, last),
                      .share = parse_percentage(words[1], last)};
    if (!points_.empty() &&
        (point.bytes < points_.back().bytes || point.share < points_.back().share)) {
      last.refuse("sizes and percentages must rise from row to row");
    }
    // Flows below the first row's share have the first row's size.
    if (points_.empty()) points_.push_back({.bytes = point.bytes, .share = 0});
    points_.push_back(point);
  }
  const double whole = points_.empty() ? 0 : points_.back().share;
  if (std::abs((whole / 100) - 1) > kRounding &&
      (has_percent_sign || std::abs(whole - 1) > kRounding)) {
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
