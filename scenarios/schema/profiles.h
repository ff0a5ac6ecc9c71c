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

// The items of a `profile` key, from all layers in order. A function that takes them also takes the
// key's dotted `path`, for its error messages.
using ProfileNames = std::span<const Value>;

std::vector<std::string_view> profile_names();

// Returns the profiles that apply, from the lowest layer up: the default of each kind that is not
// named, and then the last named profile of each kind.
std::vector<std::string_view> choose_profiles(
    ProfileNames names, std::string_view path,
    std::string_view default_network = kDefaultNetworkProfile);

// Returns the keys that the chosen profiles set, merged into one document.
Value expand_profiles(std::span<const std::string_view> chosen);

// Returns whether a profile of `first` and one of `second` are of the same kind.
bool share_a_kind(ProfileNames first, ProfileNames second, std::string_view path);

// Throws InputError if `section` sets, in `last_layer` or earlier, a key in which the profiles
// differ. Such a key would hide the difference that the user means to compare. Each of `expanded`
// is a result of expand_profiles(), and `where` is the section's dotted path.
void check_profiles_not_masked(std::span<const Value> expanded, const Value& section,
                               std::string_view where, Layer last_layer);

}  // namespace fabricsim::scenarios
