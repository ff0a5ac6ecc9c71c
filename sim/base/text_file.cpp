#include "sim/base/text_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/encoding_utf.hpp>
#include <fstream>
#include <system_error>

#include "sim/base/input_error.h"

namespace fabricsim {
namespace {

constexpr std::size_t kMaxLineBytes = std::size_t{16} << 20;
constexpr std::string_view kBlanks = " \t\n\v\f";

char lower(char letter) { return is_letter(letter) ? static_cast<char>(letter | ' ') : letter; }

std::string to_utf8(const std::string& bytes) {
  namespace conv = boost::locale::conv;
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  if (!big_endian && !bytes.starts_with("\xFF\xFE")) {
    return conv::utf_to_utf<char>(bytes, conv::stop);
  }
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
    units.push_back(static_cast<char16_t>((high << 8) | low));
  }
  return conv::utf_to_utf<char>(units, conv::stop);
}

// Drops byte-order marks, and gives line ends and no-break spaces their plain form.
std::string normalised(std::string text) {
  boost::erase_all(text, "\xEF\xBB\xBF");
  boost::replace_all(text, "\xC2\xA0", " ");
  boost::replace_all(text, "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

// Removes the leading digits, and returns them as a key that orders by value at any length.
std::pair<std::size_t, std::string_view> take_digits(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view digits{text.begin(), std::ranges::find_if_not(text, is_digit)};
  text.remove_prefix(digits.size());
  return {digits.size(), digits};
}

}  // namespace

std::string FileLocation::text() const {
  return line == 0 ? std::string{file} : fmt::format("{}:{}", file, line);
}

void FileLocation::refuse(std::string_view cause) const {
  throw InputError{fmt::format("{}: {}", text(), cause)};
}

TextFile load_text(const std::filesystem::path& path) {
  TextFile file{.name = path.string(), .text = {}};
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error) file.whole().refuse("cannot be read as a file: " + error.message());
  if (size > kMaxTextBytes) {
    file.whole().refuse(
        fmt::format("has {} bytes; a file may have {} MiB", size, kMaxTextBytes >> 20));
  }
  std::string bytes(size, '\0');
  if (!std::ifstream{path, std::ios::binary}.read(bytes.data(), std::ssize(bytes))) {
    file.whole().refuse("cannot be read; check its permissions");
  }
  constexpr std::string_view kNotText =
      "is not text in UTF-8, or in UTF-16 with a byte-order mark; save it as UTF-8 text or CSV";
  try {
    file.text = normalised(to_utf8(bytes));
  } catch (const boost::locale::conv::conversion_error&) {
    file.whole().refuse(kNotText);
  }
  if (file.text.find('\0') != std::string::npos) file.whole().refuse(kNotText);
  if (trimmed(file.text).empty()) file.whole().refuse("is empty");
  return file;
}

bool Lines::next() {
  while (!rest_.empty()) {
    ++place_.line;
    line_ = trimmed(take_until(rest_, '\n'));
    if (line_.size() > kMaxLineBytes) {
      place_.refuse(fmt::format("a line may have {} MiB", kMaxLineBytes >> 20));
    }
    if (!line_.empty() && line_.front() != '#') return true;
  }
  return false;
}

std::vector<std::string_view> Lines::words() const {
  return split_words(line_.substr(0, line_.find('#')));
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

std::vector<std::string_view> split_words(std::string_view text) {
  std::vector<std::string_view> words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size()))) {
    words.push_back(text.substr(0, text.find_first_of(kBlanks)));
  }
  return words;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(kBlanks)));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result{text};
  std::ranges::transform(result, result.begin(), lower);
  return result;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_among(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    if (take_until(list, ' ') == word) return true;
  }
  return false;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  // The conversion drops a character that the cut has split.
  std::string shown = boost::locale::conv::utf_to_utf<char>(std::string{text.substr(0, kLongest)});
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, text.size() > kLongest ? "..." : "");
}

bool naturally_before(std::string_view first, std::string_view second) {
  std::string_view left = first;
  std::string_view right = second;
  while (!left.empty() && !right.empty()) {
    if (is_digit(left[0]) && is_digit(right[0])) {
      const auto order = take_digits(left) <=> take_digits(right);
      if (std::is_neq(order)) return std::is_lt(order);
      continue;
    }
    if (lower(left[0]) != lower(right[0])) {
      return std::char_traits<char>::lt(lower(left[0]), lower(right[0]));
    }
    left.remove_prefix(1);
    right.remove_prefix(1);
  }
  return left.empty() == right.empty() ? first < second : left.empty();
}

}  // namespace fabricsim
