#include "topology/readers/cable_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>

#include "sim/base/csv_text.h"

namespace fabricsim::topology::readers {
namespace {

constexpr std::size_t kLinesBeforeHeader = 100;
constexpr std::size_t kMostCells = 16'384;  // As many columns as a spreadsheet has.

// kColumnWords lists the headings of each Column, and kSideWords the words that mark a heading as
// that of a cable's start or end.
constexpr auto kColumnWords = std::to_array<std::string_view>(
    {"device devicename node host hostname name", "port portname interface", "role", "plane",
     "radix", "domain", "nics", "nic", "rail", "terminationtype", "rack",
     "speed linkspeed bandwidth rate", "latency delay", "length cablelength", "lengthunit",
     "type cabletype", "status", "loss lossrate errorrate"});
constexpr auto kSideWords =
    std::to_array<std::string_view>({"start source src from local a aside aend",
                                     "end destination dest dst target to remote peer b z bside "
                                     "zside bend zend"});

// Splits "Speed (Gb/s)" and "latency_ns" into a name and a unit.
std::pair<std::string_view, std::string_view> split_unit(std::string_view heading) {
  const std::size_t bracket = heading.find_first_of("([");
  if (bracket != std::string_view::npos) {
    const std::string_view unit = heading.substr(bracket + 1);
    return {heading.substr(0, bracket), trimmed(unit.substr(0, unit.find_first_of(")]")))};
  }
  const std::size_t last = heading.find_last_of(" _") + 1;
  if (!is_among(lower_case(heading.substr(last)), "mbps gbps mb/s gb/s ns us m ft")) {
    return {heading, {}};
  }
  return {heading.substr(0, last), heading.substr(last)};
}

// Reduces a heading to lower-case letters and digits: "#Fields:Start Device" gives "startdevice".
std::string key_of(std::string_view heading) {
  std::string key = lower_case(split_unit(heading).first);
  std::erase_if(key, [](char letter) { return !is_letter(letter) && !is_digit(letter); });
  if (key.starts_with("fields")) key.erase(0, 6);
  // NetBox heads its columns "side_a_name" for import, and "Side A" or "Termination A" on export.
  static const std::map<std::string_view, std::string_view> kNetBoxColumns{
      {"device", "device"}, {"name", "port"}, {"type", "terminationtype"}};
  for (const std::string_view word : {"side", "termination"}) {
    if (!key.starts_with(word) || !is_among(key.substr(word.size(), 1), "a b")) continue;
    const std::string rest = key.substr(word.size() + 1);
    if (rest.empty()) return key[word.size()] + std::string{word == "side" ? "device" : "port"};
    return key[word.size()] +
           (kNetBoxColumns.contains(rest) ? std::string{kNetBoxColumns.at(rest)} : rest);
  }
  return key;
}

bool is_heading_of(std::string_view key, Column column, std::size_t side) {
  const std::string_view list = kColumnWords[static_cast<std::size_t>(column)];
  if (column >= Column::rack && side == 0 && is_among(key, list)) return true;
  if (column >= Column::speed) return false;
  for (std::string_view sides = kSideWords[side]; !sides.empty();) {
    const std::string_view end = take_until(sides, ' ');
    if (key.starts_with(end) && is_among(key.substr(end.size()), list)) return true;
    if (key.ends_with(end) && is_among(key.substr(0, key.size() - end.size()), list)) return true;
  }
  return false;
}

}  // namespace

CableTable::CableTable(const TextFile& file, char separator, std::string_view rest,
                       std::size_t line)
    : separator_{separator}, rest_{rest}, next_line_{line}, place_{file.whole()} {}

std::optional<CableTable> CableTable::find_in(const TextFile& file) {
  std::string_view rest = file.text;
  for (std::size_t line = 1; line <= kLinesBeforeHeader && !rest.empty(); ++line) {
    // A line is tried alone, so that a stray quote in a title cannot swallow the header.
    const std::string_view text = take_until(rest, '\n');
    for (const char separator : {',', ';', '\t', '|'}) {
      CableTable table{file, separator, text, line};
      if (!table.read_row() || !table.parse_header()) continue;
      table.rest_ = rest;
      table.next_line_ = line + 1;
      table.quote_is_open_ = false;
      return table;
    }
  }
  return std::nullopt;
}

bool CableTable::parse_header() {
  header_ = row_;
  std::vector<std::string> keys;
  std::ranges::transform(header_, std::back_inserter(keys), key_of);
  std::optional<std::pair<std::size_t, std::size_t>> duplicates;
  for (std::size_t id = 0; id < kColumns; ++id) {
    const auto column = static_cast<Column>(id);
    // Of two such columns the first counts.
    const bool is_optional =
        column == Column::rack || (column >= Column::length && column <= Column::status);
    for (const std::size_t side : {0, 1}) {
      std::size_t& found = index_[id][side] = kAbsent;
      for (std::size_t at = 0; at < keys.size(); ++at) {
        if (!is_heading_of(keys[at], column, side)) continue;
        if (found != kAbsent && !is_optional) duplicates = {found, at};
        found = std::min(found, at);
      }
      if (found == kAbsent && column <= Column::port) return false;
    }
  }
  if (duplicates) {
    place_.refuse(fmt::format("the columns {} and {} mean the same; rename or remove one",
                              excerpt(header_[duplicates->first]),
                              excerpt(header_[duplicates->second])));
  }
  return true;
}

// Removes the next cell from the text, and returns it unquoted. Boost.Tokenizer cannot do this: it
// escapes with backslashes, and would drop the doubled quotes of RFC 4180.
std::string CableTable::take_cell() {
  std::string cell;
  while (rest_.starts_with(' ')) rest_.remove_prefix(1);
  while (rest_.starts_with('"')) {
    rest_.remove_prefix(1);
    quote_is_open_ = !contains(rest_, "\"");
    cell += take_until(rest_, '"');
    if (rest_.starts_with('"')) cell += '"';
  }
  next_line_ += std::ranges::count(cell, '\n');
  const std::array stops{separator_, '\n'};
  const std::string_view tail = rest_.substr(0, rest_.find_first_of(stops.data(), 0, stops.size()));
  rest_.remove_prefix(tail.size());
  cell += tail;
  return std::string{trimmed(cell)};
}

bool CableTable::read_row() {
  if (rest_.empty()) return false;
  place_.line = next_line_++;
  row_.clear();
  for (bool more = true; more;) {
    if (row_.size() > kMostCells) place_.refuse(fmt::format("a row may have {} cells", kMostCells));
    row_.push_back(take_cell());
    more = rest_.starts_with(separator_);
    if (!rest_.empty()) rest_.remove_prefix(1);
  }
  return true;
}

bool CableTable::next() {
  while (read_row()) {
    if (quote_is_open_) place_.refuse("a quote opens in this row and never closes");
    const auto repeats = [&](std::size_t side) {
      return cell(Column::device, side) == heading(Column::device, side);
    };
    if (repeats(0) && repeats(1)) continue;
    if (!std::ranges::all_of(row_, &std::string::empty)) return true;
  }
  return false;
}

// A leading '#' marks a comment only if the first column holds devices. In another column, a cell
// such as "#12" may well be a label.
bool CableTable::is_comment() const {
  return row_.front().starts_with('#') &&
         (index(Column::device, 0) == 0 || index(Column::device, 1) == 0);
}

bool CableTable::has(Column column, std::size_t side) const {
  return index(column, side) != kAbsent;
}

std::string_view CableTable::cell(Column column, std::size_t side) const {
  const std::size_t at = index(column, side);
  return at < row_.size() ? without_apostrophe(row_[at]) : std::string_view{};
}

std::string_view CableTable::heading(Column column, std::size_t side) const {
  return has(column, side) ? header_[index(column, side)] : std::string_view{};
}

std::string_view CableTable::unit(Column column) const {
  return split_unit(heading(column)).second;
}

std::vector<std::string_view> CableTable::unused_headings() const {
  std::vector<std::string_view> unused;
  for (std::size_t at = 0; at < header_.size(); ++at) {
    const auto is_here = [&](const auto& sides) { return sides[0] == at || sides[1] == at; };
    if (!header_[at].empty() && std::ranges::none_of(index_, is_here)) {
      unused.emplace_back(header_[at]);
    }
  }
  return unused;
}

}  // namespace fabricsim::topology::readers
