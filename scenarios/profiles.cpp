#include "scenarios/profiles.h"

#include <algorithm>

#include "scenarios/key_table.h"
#include "scenarios/layers.h"

namespace fabricsim::scenarios {
namespace {

constexpr std::size_t kMostProfiles = 100;
static_assert(kFirstProfileLayer + kMostProfiles < kFileLayer);

Value parse_profile(const BuiltInFile& profile, Layer layer) {
  return parse_yaml(std::string{profile.text},
                    Origin::of("profile " + std::string{profile.name}, layer));
}

}  // namespace

std::vector<std::string_view> profile_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(built_in_profiles(), std::back_inserter(names), &BuiltInFile::name);
  return names;
}

Value expand_profiles(const Value* names, std::string_view path) {
  const std::span<const BuiltInFile> profiles = built_in_profiles();
  Layer layer = kFirstProfileLayer;
  Value keys = parse_profile(*std::ranges::find(profiles, kBaseProfile, &BuiltInFile::name), layer);
  if (names == nullptr) return keys;
  if (names->children.size() > kMostProfiles) refuse(names->origin, path, "more than 100 profiles");
  for (const std::size_t position :
       read_as(list_of(position_among(profile_names())), *names, path)) {
    overlay(keys, parse_profile(profiles[position], ++layer));
  }
  return keys;
}

}  // namespace fabricsim::scenarios
