// Parsers and help texts that the keys of jobs, flows and failures share.
#pragma once

#include <cstdint>
#include <string_view>

#include "scenarios/schema/value_parsers.h"
#include "traffic/collectives/collective.h"

namespace fabricsim::scenarios {

inline constexpr std::string_view kNetworkHelp =
    "A name under `networks`. Default: the main network.";

inline constexpr std::string_view kDefaultPriority = "3";  // RoCE traffic uses 3 by convention.
inline constexpr std::string_view kPriorityHelp = "Each has queues and flow control of its own.";

inline ValueParser<std::int64_t> count_from_zero() { return integer(0, 1 << 24); }
inline ValueParser<std::int64_t> positive_integer() { return integer(1, 1 << 24); }
inline ValueParser<Bytes> message_size() { return size(1_B, traffic::kLargestMessage); }
inline ValueParser<Time> within_a_day() { return duration(0_ps, kDay); }

// Accepts an index from 0 to `count` - 1.
template <class Id>
ValueParser<Id> numbered(std::int64_t count = topology::kMaxNicLinks) {
  const ValueParser<std::int64_t> number = integer(0, count - 1);
  return {number.description,
          [=](const Value& value) { return static_cast<Id>(number.read(value)); }};
}

}  // namespace fabricsim::scenarios
