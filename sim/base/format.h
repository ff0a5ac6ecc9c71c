// Formats quantities for people, to four digits: "1.37 ms", "32 MiB", "400 Gb/s".
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/base/units.h"

namespace fabricsim {

std::string readable(Time time);
std::string readable(Bytes size);
std::string readable(Rate rate);

// Returns a count with its noun, such as "1 step" or "3 steps".
std::string counted(std::int64_t count, std::string_view noun);
std::string whole_percent(double share);

}  // namespace fabricsim
