#include "traffic/traces/nccl_log.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "sim/base/numbers.h"

namespace fabricsim::traffic {
namespace {

// mpirun --tag-output writes "[1,0]<stdout>:" before each line, and srun --label "12: ".
std::string_view without_prefix(std::string_view line) {
  const std::size_t colon = line.find(':');
  const std::string_view before = line.substr(0, colon);
  const bool is_prefix = colon != std::string_view::npos &&
                         (before.ends_with("<stdout>") || std::ranges::all_of(before, is_digit));
  return is_prefix ? trimmed(line.substr(colon + 1)) : line;
}

class LogReader {
 public:
  explicit LogReader(const TextFile& file) : file_{file}, place_{file.whole()} {}

  NcclLog read() && {
    for (std::string_view rest = file_.text; !rest.empty();) {
      ++place_.line;
      const std::string line = lower_case(without_prefix(trimmed(take_until(rest, '\n'))));
      const std::vector<std::string_view> words =
          split_words(std::string_view{line}.substr(line.starts_with('#') ? 1 : 0));
      const auto is_whole = [](std::string_view word) {
        return std::ranges::all_of(word, is_digit);
      };
      if (words.size() > 2 && is_whole(words[0]) && is_whole(words[1]) && !line.starts_with('#')) {
        read_row(words);
      } else {
        read_other_line(words);
      }
    }
    if (log_.rows.empty()) {
      file_.whole().refuse(
          "has no result of nccl-tests; expected its table, whose rows begin with a size and a "
          "count");
    }
    if (!ranks_.empty()) {
      log_.ranks = *ranks_.rbegin() + 1;
      if (log_.ranks == std::ssize(ranks_)) log_.hosts = std::ssize(hosts_);
    }
    if (named_) log_.collectives = {*named_};
    log_.names_its_test = named_.has_value();
    log_.groups = std::max<std::int64_t>(1, std::ssize(groups_));
    return std::move(log_);
  }

 private:
  void read_other_line(const std::vector<std::string_view>& words) {
    if (words.size() < 4) return;
    if (words[0] == "size" && words[1] == "count") {
      if (!log_.rows.empty()) place_.refuse("a second table begins here; give a log of one run");
      const auto time =
          std::ranges::find_if(words, [](std::string_view word) { return word.ends_with("time"); });
      result_columns_ = words.end() - time;
      has_redop_column_ = std::ranges::count(words, "redop") > 0;
      has_root_column_ = std::ranges::count(words, "root") > 0;
    } else if (const auto on = std::ranges::find(words, "on");
               words[0] == "rank" && on + 1 < words.end() && is_digit(words[1].front())) {
      ranks_.insert(parse_count(words[1], "the rank", 0, 1 << 20, place_));
      hosts_.emplace(on[1]);
      if (words[2] == "group") groups_.emplace(words[3]);
    } else if (words[0] == "collective" && words[2] == "starting:") {
      std::string name{words[3].substr(0, words[3].find("_perf"))};
      std::erase(name, '_');
      const auto found = std::ranges::find(kPublicCollectiveNames, name, lower_case);
      if (found == kPublicCollectiveNames.end()) {
        place_.refuse(fmt::format("the test {} is not simulated; these are: {}", excerpt(words[3]),
                                  fmt::join(kPublicCollectiveNames, ", ")));
      }
      named_ = static_cast<Collective>(found - kPublicCollectiveNames.begin());
    }
  }

  // The columns between the type and the time vary, and one may be blank.
  void read_row(const std::vector<std::string_view>& words) {
    const std::ptrdiff_t middle = std::ssize(words) - 3 - result_columns_;
    if (result_columns_ < 3 || middle < 0 || middle > 2) {
      place_.refuse(
          "this row of the table is cut short, or other output is mixed into it; expected size, "
          "count, type, perhaps redop and root, and twice time, algbw, busbw and errors");
    }
    const Bytes size{parse_count(words[0], "the size", 0, kLargestMessage.count(), place_)};
    const auto column = [&](std::size_t index, std::string_view what) {
      return parse_number(words[3 + middle + index], what, 1e12, place_);
    };
    const double time = column(0, "the time");
    const double algbw = column(1, "algbw");
    if (size == Bytes{}) return;
    constexpr double kLastDigit = 0.01;
    if (time == 0 || std::abs((size.real() / time / 1000) - algbw) > kLastDigit + (0.05 * algbw)) {
      place_.refuse("its algbw is not its size divided by its time");
    }
    log_.rows.push_back({.size = size, .microseconds = time});
    if (algbw < fastest_) return;
    fastest_ = algbw;
    log_.bus_ratio = column(2, "busbw") / std::max(algbw, kLastDigit);
    log_.bus_ratio_error = (algbw < 1000 ? 2 : 20) * kLastDigit / std::max(algbw, kLastDigit / 100);
    log_.collectives = candidates(words, middle, size);
  }

  // Returns the collectives that could have printed this row. `middle` is the number of its columns
  // between the type and the time.
  [[nodiscard]] std::vector<Collective> candidates(const std::vector<std::string_view>& words,
                                                   std::ptrdiff_t middle, Bytes size) const {
    using enum Collective;
    const std::map<std::string_view, double> widths{{"double", 8}, {"int64", 8},   {"uint64", 8},
                                                    {"float", 4},  {"int32", 4},   {"uint32", 4},
                                                    {"half", 2},   {"bfloat16", 2}};
    const double width = widths.contains(words[2]) ? widths.at(words[2]) : 1;
    const bool counts_one_part = to_number(words[1]).value_or(0) * width < size.real();
    const bool reduces = middle > 0 && is_letter(words[3].front()) && words[3] != "none";
    const bool has_root = middle > 0 && is_digit(words[2 + middle].front());
    if (has_root) {
      return counts_one_part ? std::vector{gather, scatter}
                             : std::vector{reduces ? reduce : broadcast};
    }
    if (!counts_one_part) {
      return log_.bus_ratio > 1.2 ? std::vector{allreduce} : std::vector{allreduce, sendrecv};
    }
    if (reduces) return {reducescatter};
    // In versions of nccl-tests with no root column, only AllToAll has a redop column.
    if (has_root_column_) return {allgather, alltoall};
    return {has_redop_column_ ? alltoall : allgather};
  }

  const TextFile& file_;
  FileLocation place_;
  NcclLog log_;
  std::optional<Collective> named_;
  std::set<std::int64_t> ranks_;
  std::set<std::string> hosts_;
  std::set<std::string> groups_;
  std::ptrdiff_t result_columns_ = 8;  // Counts the columns from the first time column on.
  bool has_redop_column_ = true;
  bool has_root_column_ = true;
  double fastest_ = 0;
};

}  // namespace

bool NcclLog::fits(Collective collective, std::int64_t group_count, std::int64_t group_size) const {
  return (!ranks || ranks == group_count * group_size) &&
         std::abs(bus_factor(collective, group_size) - bus_ratio) <= bus_ratio_error;
}

NcclLog read_nccl_log(const std::filesystem::path& path) {
  const TextFile file = load_text(path);
  return LogReader{file}.read();
}

}  // namespace fabricsim::traffic
