#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <span>
#include <string>

namespace fabricsim::tools {

// Removes the leading run of consecutive numbers from `numbers`, which must not be empty, and
// returns it as "4-7", or as "4" if it has only one.
template <class Number>
std::string take_number_range(std::span<const Number>& numbers) {
  const Number first = numbers.front();
  std::size_t length = 1;
  while (length < numbers.size() && numbers[length] == first + length) ++length;
  numbers = numbers.subspan(length);
  return length == 1 ? fmt::to_string(first) : fmt::format("{}-{}", first, first + length - 1);
}

}  // namespace fabricsim::tools
