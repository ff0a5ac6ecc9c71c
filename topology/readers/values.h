// Parses rates and latencies as wiring files write them. Each function throws InputError for text
// that is invalid or out of range.
#pragma once

#include <optional>
#include <string_view>

#include "sim/base/numbers.h"
#include "sim/base/units.h"

namespace fabricsim::topology::readers {

// Reads "400Gbps", "400 G", or an InfiniBand speed such as "4xNDR". A bare number is in
// `bare_unit`.
Rate parse_rate(std::string_view text, std::string_view bare_unit, const FileLocation& place);

// Reads "500ns" or "0.001 ms". A bare number is in `bare_unit`.
Time parse_latency(std::string_view text, std::string_view bare_unit, const FileLocation& place);

}  // namespace fabricsim::topology::readers
