#include "sim/base/numbers.h"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace fabricsim {

std::optional<double> take_leading_number(std::string_view& text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || !std::isfinite(number)) return std::nullopt;
  text.remove_prefix(end - text.data());
  return number;
}

std::optional<double> to_number(std::string_view text) {
  const std::optional<double> number = take_leading_number(text);
  return text.empty() ? number : std::nullopt;
}

std::int64_t parse_count(std::string_view text, std::string_view what, std::int64_t least,
                         std::int64_t most, const FileLocation& place) {
  const std::optional<double> number = to_number(text);
  // "1.000" is refused, because the point could be a thousands separator.
  const bool may_be_thousands = text.size() > 4 && text[text.size() - 4] == '.';
  if (!number || may_be_thousands || *number != std::floor(*number) ||
      *number < static_cast<double>(least) || *number > static_cast<double>(most)) {
    place.refuse(fmt::format("{} is {}; it must be a whole number from {} to {}", what,
                             excerpt(text), least, most));
  }
  return static_cast<std::int64_t>(*number);
}

double parse_number(std::string_view text, std::string_view what, double most,
                    const FileLocation& place) {
  const std::optional<double> number = to_number(text);
  if (!number || *number < 0 || *number > most) {
    place.refuse(
        fmt::format("{} is {}; it must be a number from 0 to {}", what, excerpt(text), most));
  }
  return *number;
}

}  // namespace fabricsim
