// Numbers as users' files write them.
#pragma once

#include <optional>
#include <string_view>

#include "sim/base/text_file.h"

namespace fabricsim {

// Removes the number with which `text` begins.
std::optional<double> take_leading_number(std::string_view& text);
// Empty unless all of `text` is a number.
std::optional<double> to_number(std::string_view text);

// These refuse what is out of range, and call it `what`.
std::int64_t parse_count(std::string_view text, std::string_view what, std::int64_t least,
                         std::int64_t most, const Place& place);
double parse_number(std::string_view text, std::string_view what, double most, const Place& place);

}  // namespace fabricsim
