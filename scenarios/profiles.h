// Profiles: the YAML fragments under profiles/, built into the program.
#pragma once

#include <string_view>
#include <vector>

#include "scenarios/built_in_files.h"
#include "scenarios/document.h"

namespace fabricsim::scenarios {

inline constexpr std::string_view kBaseProfile = "roce";

std::vector<std::string_view> profile_names();

// The keys that a `profile` value sets, over those of the base profile. It may be null.
Value expand_profiles(const Value* names, std::string_view path);

}  // namespace fabricsim::scenarios
