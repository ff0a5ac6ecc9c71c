#include "traffic/traces/nccl_log.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "sim/base/numbers.h"
#include "traffic/programs/program.h"
#include "traffic/traces/nccl_log_builder.h"

namespace fabricsim::traffic {
namespace {

// Launchers write a word before each line: mpirun --tag-output "[1,0]<stdout>:", srun --label
// "12:", pdsh "host:", and Kubernetes a time that ends in Z.
std::string_view without_prefix(std::string_view line) {
  constexpr std::string_view kTag = "<stdout>:";
  if (contains(line, kTag)) return trimmed(line.substr(line.find(kTag) + kTag.size()));
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  const std::string_view before_colon = word.substr(0, word.find(':'));
  if (contains(word, ":") && std::ranges::all_of(before_colon, is_digit)) {
    return trimmed(line.substr(before_colon.size() + 1));
  }
  const bool is_prefix = (word.ends_with(':') && !word.starts_with('#')) ||
                         (word.ends_with('Z') && contains(word, ":"));
  return is_prefix ? trimmed(line.substr(word.size())) : line;
}

bool is_whole(std::string_view word) { return std::ranges::all_of(word, is_digit); }

// Returns a line as far as it could be part of a row, and so without other output that has come
// after that, such as "host:pid:tid [0] NCCL INFO". Such output may touch the last cell.
std::string without_other_output(std::string_view line) {
  const std::vector<std::string_view> words = split_words(line);
  const bool begins_row = words.size() > 2 && is_whole(words[0]) && is_whole(words[1]);
  std::string cells;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const bool is_name = begins_row && (at == 2 || at == 3) && is_letter(word.front());
    if (is_name || word == "n/a" || to_number(word)) {
      cells += fmt::format("{} ", word);
      continue;
    }
    if (word.starts_with("n/a")) return cells + "n/a";
    const std::string_view number = word.substr(0, word.find_first_not_of("0123456789.-"));
    return to_number(number) ? cells + std::string{number} : cells;
  }
  return cells;
}

// Reads the text of one or more tests.
class LogReader {
 public:
  explicit LogReader(const TextFile& file) : file_{file}, place_{file.whole()} {}

  std::vector<NcclLogBuilder> read() && {
    for (std::string_view rest = file_.text; !rest.empty();) {
      ++place_.line;
      const std::string line = lower_case(without_prefix(trimmed(take_until(rest, '\n'))));
      if (line.starts_with('#') || !take_part_of_row(without_other_output(line))) {
        read_other_line(split_words(std::string_view{line}.substr(line.starts_with('#') ? 1 : 0)));
      }
    }
    // A job that was killed ends within a row.
    if (!row_.empty() && !tests_.back().has_results()) refuse_row();
    return std::move(tests_);
  }

 private:
  [[noreturn]] void refuse_row() const {
    row_place_.refuse(
        "this row of the table is cut short, or other output is mixed into it; expected size, "
        "count, type, perhaps redop and root, and twice time, algbw, busbw and errors");
  }

  // Returns the test that a line before a table belongs to.
  NcclLogBuilder& coming_test() {
    if (!row_.empty()) refuse_row();
    if (tests_.back().has_results()) tests_.emplace_back();
    return tests_.back();
  }

  void read_other_line(const std::vector<std::string_view>& words) {
    if (words.size() < 4) return;
    if (words[0] == "size" && words[1] == "count") {
      read_headings(words);
    } else if (const auto on = std::ranges::find(words, "on");
               words[0] == "rank" && on + 1 < words.end() && is_digit(words[1].front())) {
      coming_test().add_rank(parse_count(words[1], "the rank", 0, kMaxRanks, place_), on[1],
                             words[2] == "group" ? words[3] : "");
    } else if (words[0] == "collective" && words[2] == "starting:") {
      coming_test();
      tests_.back() = {};  // A test that printed no row leaves nothing behind.
      tests_.back().name_test(words[3]);
    }
  }

  void read_headings(const std::vector<std::string_view>& words) {
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    const auto time =
        std::ranges::find_if(words, [](std::string_view word) { return word.ends_with("time"); });
    result_cells_ = static_cast<std::size_t>(words.end() - time) - (has("timestamp") ? 1 : 0);

    coming_test().columns = {
        .has_redop = has("redop"), .has_root = has("root"), .has_cpu_time = has("cputime")};
  }

  // nccl-tests prints a row in pieces, between which other lines can come. Adds a line to the row,
  // and returns true, if it is such a piece.
  bool take_part_of_row(const std::string& line) {
    const std::vector<std::string_view> words = split_words(line);
    const bool begins_row =
        words.size() > 2 && is_whole(words[0]) && is_whole(words[1]) && is_letter(words[2].front());
    if (begins_row) {
      if (!row_.empty()) refuse_row();
      row_place_ = place_;
    } else if (row_.empty() || words.size() < 3 || !to_number(words[0]) || !to_number(words[1])) {
      return false;
    }
    row_ += ' ' + line;
    read_row_if_whole();
    return true;
  }

  void read_row_if_whole() {
    const std::vector<std::string_view> words = split_words(row_);
    // The columns between the type and the time vary, and one may be blank.
    std::size_t first = 3;
    const bool has_redop = first < words.size() && is_letter(words[first].front());
    first += has_redop ? 1 : 0;
    const std::size_t cells = words.size() - first;
    const bool has_root = cells > 0 && cells % 2 != result_cells_ % 2;
    if (cells < result_cells_) return;
    if (result_cells_ < 3 || cells > result_cells_ + 1) refuse_row();
    const auto number = [&](std::size_t index, std::string_view what) {
      return parse_number(words[first + (has_root ? 1 : 0) + index], what, 1e12, row_place_);
    };
    const Bytes size{parse_count(words[0], "the size", 0, kLargestMessage.count(), row_place_)};
    tests_.back().add_result({.size = size,
                              .count = to_number(words[1]).value_or(0),
                              .type = words[2],
                              .redop = has_redop ? words[3] : "",
                              .root = has_root ? words[first] : "",
                              .microseconds = number(0, "the time"),
                              .algbw = number(1, "algbw"),
                              .busbw = number(2, "busbw")},
                             row_place_);
    row_.clear();
  }

  const TextFile& file_;
  FileLocation place_;
  std::vector<NcclLogBuilder> tests_{1};
  std::string row_;  // The pieces so far of a row that is not yet whole.
  FileLocation row_place_;
  std::size_t result_cells_ = 8;  // Counts the columns of numbers from the first time column on.
};

}  // namespace

bool NcclLog::fits(Collective collective, std::int64_t group_count, std::int64_t group_size) const {
  return (!ranks || ranks == group_count * group_size) &&
         std::abs(bus_factor(collective, group_size) - bus_ratio) <= bus_ratio_error;
}

std::vector<NcclLog> read_nccl_logs(const std::filesystem::path& path) {
  const TextFile file = load_text(path);
  std::vector<NcclLogBuilder> tests = trimmed(file.text).starts_with('{')
                                          ? std::vector{read_nccl_json(file)}
                                          : LogReader{file}.read();
  std::vector<NcclLog> logs;
  std::string unknown;
  for (NcclLogBuilder& test : tests) {
    if (!test.unknown_test().empty()) {
      unknown = test.unknown_test();
    } else if (test.has_results()) {
      logs.push_back(std::move(test).finish());
    }
  }
  if (!logs.empty()) return logs;
  if (!unknown.empty()) {
    file.whole().refuse(fmt::format("the test {} is not simulated; these are: {}", excerpt(unknown),
                                    fmt::join(kPublicCollectiveNames, ", ")));
  }
  file.whole().refuse(
      "has no result of nccl-tests; expected its table, whose rows begin with a size and a count");
}

}  // namespace fabricsim::traffic
