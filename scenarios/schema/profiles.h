// Profiles: the YAML fragments under profiles/, built into the program, and users' own files of
// that form. Each has a kind (network, switch or server), and a network has at most one of each
// kind.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/schema/value_parsers.h"

namespace fabricsim::scenarios {

inline constexpr std::string_view kDefaultNetworkProfile = "roce";
inline constexpr std::string_view kDefaultServerProfile = "h100";

struct Profile {
  std::string name;  // For a user's file, its absolute path.
  bool is_file = false;
  std::string kind;
  // A switch profile may name the network profile that applies unless the user names another.
  std::string network;
  Value keys;
};

std::vector<std::string_view> profile_names();

// Accepts the name of a built-in profile, or what looks like the path of a YAML file.
ValueParser<std::string> profile_parser();

// Reads the items of a `profile` key, whose dotted `path` is for error messages. Files are relative
// to `folder`.
std::vector<Profile> read_profiles(std::span<const Value> names, std::string_view path,
                                   const std::filesystem::path& folder);

// Returns the profiles that apply, from the lowest layer up: the default of each kind that is not
// named, and then the last named profile of each kind.
std::vector<Profile> choose_profiles(std::span<const Profile> named,
                                     std::string_view default_network = kDefaultNetworkProfile);

// Returns the keys that the chosen profiles set, merged into one document.
Value expand_profiles(std::span<const Profile> chosen);

// Throws InputError if `section` sets, in `last_layer` or earlier, a key in which the profiles
// differ. Such a key would hide the difference that the user means to compare. Each of `expanded`
// is a result of expand_profiles(), and `where` is the section's dotted path.
void check_profiles_not_masked(std::span<const Value> expanded, const Value& section,
                               std::string_view where, Layer last_layer);

}  // namespace fabricsim::scenarios
