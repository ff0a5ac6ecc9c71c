// Parses the numbers in users' wiring files and traces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/base/text_file.h"

namespace fabricsim {

// Removes the finite number with which `text` begins, and returns it. Empty if there is none.
std::optional<double> take_leading_number(std::string_view& text);
// Returns the number that `text` is. Empty if `text` holds anything else as well.
std::optional<double> to_number(std::string_view text);

// These two throw InputError at `place` for text that is no number or is out of range. The message
// calls the value `what`. parse_count() takes only whole numbers, and parse_number() no negatives.
std::int64_t parse_count(std::string_view text, std::string_view what, std::int64_t least,
                         std::int64_t most, const FileLocation& place);
double parse_number(std::string_view text, std::string_view what, double most,
                    const FileLocation& place);

}  // namespace fabricsim
