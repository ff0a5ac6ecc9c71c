// What tells one run from another, so that a stored result can stand for a new one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "scenarios/schema/scenario.h"

namespace fabricsim::scenarios {

// A hash of the sources that results depend on. The build computes it.
std::string_view model_version();

// A value's text with its quantity, if it has one, in the smallest unit: "1KiB" and "1024B" give
// the same, as do "2:1" and "2".
std::string canonical_text(const Value& value);

// Of the contents of its input files. Zero if it has none.
std::uint64_t hash_of_inputs(const Scenario& scenario);

// Covers the resolved scenario but for its seed, the contents of its input files, and the model's
// version. The order of keys, the spelling of quantities and the files' paths do not count.
std::uint64_t identity_of(const Scenario& scenario);

}  // namespace fabricsim::scenarios
