#include "topology/readers/host_list.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "sim/base/numbers.h"

namespace fabricsim::topology::readers {
namespace {

constexpr std::size_t kLongestHostName = 255;

class HostListReader {
 public:
  HostListReader(std::string_view list, std::size_t most, const FileLocation& place)
      : list_{list}, rest_{list}, most_{most}, place_{place} {}

  std::vector<std::string> read() && {
    while (!rest_.empty()) {
      const std::size_t stop = std::min(rest_.find_first_of("[],"), rest_.size());
      const std::string_view text = rest_.substr(0, stop);
      const char mark = stop < rest_.size() ? rest_[stop] : ',';
      rest_.remove_prefix(std::min(stop + 1, rest_.size()));
      if (!text.empty()) extend({std::string{text}});
      if (mark == ']' || (mark == '[' && !contains(rest_, "]"))) {
        refuse("its brackets do not match");
      }
      if (mark == '[') extend(numbers_in(take_until(rest_, ']')));
      if (mark == ',') finish_names();
    }
    finish_names();
    return std::move(names_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    place_.refuse(
        fmt::format("{} is no list of names such as gpu[01-16,20]: {}", excerpt(list_), why));
  }
  void check_count(std::size_t count) const {
    if (names_.size() + count > most_) {
      refuse("the file would have more names than a fabric may have NICs");
    }
  }

  // Expands what stands between brackets. A range is as wide as its first number is written.
  [[nodiscard]] std::vector<std::string> numbers_in(std::string_view ranges) const {
    std::vector<std::string> numbers;
    do {
      std::string_view range = take_until(ranges, ',');
      const bool is_range = contains(range, "-");
      const std::string_view first = take_until(range, '-');
      const std::int64_t from = number_of(first);
      const std::int64_t to = is_range ? number_of(range) : from;
      if (to < from) refuse("a range runs backwards");
      check_count(numbers.size() + static_cast<std::size_t>(to - from) + 1);
      for (std::int64_t number = from; number <= to; ++number) {
        numbers.push_back(fmt::format("{:0{}}", number, first.size()));
      }
    } while (!ranges.empty());
    return numbers;
  }

  [[nodiscard]] std::int64_t number_of(std::string_view digits) const {
    if (digits.empty() || digits.size() > 15 || !std::ranges::all_of(digits, is_digit)) {
      refuse("brackets hold only numbers and ranges");
    }
    return std::stoll(std::string{digits});
  }

  void extend(const std::vector<std::string>& endings) {
    check_count(unfinished_.size() * endings.size());
    std::vector<std::string> longer;
    for (const std::string& start : unfinished_) {
      for (const std::string& ending : endings) longer.push_back(start + ending);
      if (longer.back().size() > kLongestHostName) {
        refuse(fmt::format("a name may have {} bytes", kLongestHostName));
      }
    }
    unfinished_ = std::move(longer);
  }

  void finish_names() {
    if (!unfinished_.front().empty()) std::ranges::move(unfinished_, std::back_inserter(names_));
    unfinished_ = {""};
  }

  std::string_view list_;
  std::string_view rest_;
  std::size_t most_;
  const FileLocation& place_;
  std::vector<std::string> names_;
  std::vector<std::string> unfinished_{""};  // The names that the item so far stands for.
};

}  // namespace

std::vector<std::string> expand_host_list(std::string_view list, std::size_t most,
                                          const FileLocation& place) {
  return HostListReader{list, most, place}.read();
}

}  // namespace fabricsim::topology::readers
