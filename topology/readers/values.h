// Parses rates, latencies and losses as wiring files write them. Each function throws InputError
// for text that is invalid or out of range.
#pragma once

#include <optional>
#include <string_view>

#include "sim/base/numbers.h"
#include "sim/base/units.h"

namespace fabricsim::topology::readers {

// Reads "400Gbps", "400 G", "400GBASE-DR4", or an InfiniBand speed such as "4xNDR". A bare number
// is in `bare_unit`.
Rate parse_rate(std::string_view text, std::string_view bare_unit, const FileLocation& place);

// Reads "500ns" or "0.001 ms". A bare number is in `bare_unit`.
Time parse_latency(std::string_view text, std::string_view bare_unit, const FileLocation& place);

// Returns the latency of a cable of "3m" or "10 ft". Empty, and no error, for any other text.
std::optional<Time> latency_of_length(std::string_view text, std::string_view bare_unit);

// Reads a share of packets, such as "0.001", "1e-3" or "0.1%".
double parse_loss(std::string_view text, const FileLocation& place);

}  // namespace fabricsim::topology::readers
