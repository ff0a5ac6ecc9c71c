// Reads numbers and quantities exactly, as users write them. Each function throws BadValue.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>

#include "sim/base/units.h"
#include "topology/design/design.h"

namespace fabricsim::scenarios {

// The message says what is wrong and what would be right. The caller adds the file and the key.
struct BadValue : std::runtime_error {
  using runtime_error::runtime_error;
};

Bytes parse_bytes(std::string_view text);  // 1000B, 8MB, 60KiB
Time parse_time(std::string_view text);    // 250ns, 1.5ms
Rate parse_rate(std::string_view text);    // 400Gbps, 367GB/s
// Reads a cable's length, and returns the time that light takes through it.
Time parse_cable(std::string_view text);             // 3m, 1.2km
topology::Ratio parse_ratio(std::string_view text);  // 2:1, 2, 1.5, 1:2
double parse_real(std::string_view text);            // 0.125, 1/8, 20%
Int128 parse_integer(std::string_view text);         // Always decimal, so 010 is ten.

}  // namespace fabricsim::scenarios
