// Hashes that identify a run, so that a stored result can be reused in place of an equal run.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "scenarios/schema/scenario.h"
#include "scenarios/schema/value_parsers.h"

namespace fabricsim::scenarios {

// Returns the version and a hash of the sources that results depend on. The build computes it.
std::string_view model_version();

// Returns what the key tables say of the key of `value`.
TextKind text_kind_of(const Value& value);

// Returns a value's text, with any quantity in its smallest unit. "1KiB" and "1024B" give the same
// text, as do "2:1" and "2".
std::string canonical_text(const Value& value);

// Hashes the contents of the scenario's input files. Returns zero if it has none.
std::uint64_t hash_of_inputs(const Scenario& scenario);

// Hashes the resolved scenario without its seed, its hash_of_inputs(), and the model's
// version. The order of keys, the spelling of quantities and the files' paths do not count.
std::uint64_t identity_of(const Scenario& scenario, std::uint64_t input_hash);

}  // namespace fabricsim::scenarios
