// Profiles: the YAML fragments under profiles/, built into the program. Each has a kind (network,
// switch or server), and a network has at most one of each kind.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "scenarios/yaml/document.h"

namespace fabricsim::scenarios {

inline constexpr std::string_view kDefaultNetworkProfile = "roce";
inline constexpr std::string_view kDefaultServerProfile = "h100";

// Each function takes the items of a `profile` value, of all layers in order. `path` is that key's,
// for messages.
using ProfileNames = std::span<const Value>;

std::vector<std::string_view> profile_names();

// The profiles that apply, in the order in which they do: the defaults for the kinds that are not
// named, and then the last that is named of each kind.
std::vector<std::string_view> choose_profiles(
    ProfileNames names, std::string_view path,
    std::string_view default_network = kDefaultNetworkProfile);

// The keys that they set.
Value expand_profiles(std::span<const std::string_view> chosen);

// Whether the two name profiles of one kind.
bool share_a_kind(ProfileNames first, ProfileNames second, std::string_view path);

// A comparison of profiles would be one of their names alone, if the scenario set what they differ
// in. So this throws InputError if `section` has such a key from `last_layer` or before. Each of
// `expanded` is a result of expand_profiles(), and `where` is the section's path.
void check_profiles_not_masked(std::span<const Value> expanded, const Value& section,
                               std::string_view where, Layer last_layer);

}  // namespace fabricsim::scenarios
