#include "scenarios/schema/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <string>

#include "scenarios/schema/built_in_files.h"
#include "scenarios/schema/identity.h"
#include "scenarios/schema/keys.h"
#include "scenarios/yaml/layers.h"

namespace fabricsim::scenarios {
namespace {

constexpr std::size_t kMostProfiles = 100;

struct Profile {
  std::string kind;
  // A switch profile may name the network profile that applies unless the user names another.
  std::string network;
  Value keys;
};

const Profile& profile_by_name(std::string_view name) {
  static const auto profiles = [] {
    std::map<std::string_view, Profile> all;
    for (const BuiltInFile& file : built_in_profiles()) {
      Profile& profile = all[file.name];
      profile.keys =
          parse_yaml(std::string{file.text},
                     Origin::of("profile " + std::string{file.name}, kFirstProfileLayer));
      for (const auto& [key, text] :
           {std::pair{"kind", &profile.kind}, {"network", &profile.network}}) {
        if (const Value* value = profile.keys.find(key)) *text = value->text;
        profile.keys.erase(key);
      }
    }
    return all;
  }();
  return profiles.at(name);
}

std::string_view kind_of(std::string_view name) { return profile_by_name(name).kind; }

std::string_view read_name(const Value& name, std::string_view path) {
  const std::vector<std::string_view> names = profile_names();
  return names[read_as(position_among(names), name, path)];
}

}  // namespace

std::vector<std::string_view> profile_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(built_in_profiles(), std::back_inserter(names), &BuiltInFile::name);
  return names;
}

std::vector<std::string_view> choose_profiles(ProfileNames names, std::string_view path,
                                              std::string_view default_network) {
  if (names.size() > kMostProfiles) refuse(names.back().origin, path, "more than 100 profiles");
  std::vector<std::string_view> chosen;
  for (const Value& item : names) {
    const std::string_view name = read_name(item, path);
    const auto earlier = std::ranges::find(chosen, kind_of(name), kind_of);
    (earlier == chosen.end() ? chosen.emplace_back() : *earlier) = name;
  }
  for (const std::string_view name : chosen) {
    if (!profile_by_name(name).network.empty()) default_network = profile_by_name(name).network;
  }
  for (const std::string_view usual : {kDefaultServerProfile, default_network}) {
    if (std::ranges::count(chosen, kind_of(usual), kind_of) == 0) {
      chosen.insert(chosen.begin(), usual);
    }
  }
  return chosen;
}

Value expand_profiles(std::span<const std::string_view> chosen) {
  // The default network profile is always the lowest layer, because the others state only how they
  // differ from it.
  Value keys = profile_by_name(kDefaultNetworkProfile).keys;
  Layer layer = kFirstProfileLayer;
  for (const std::string_view name : chosen) {
    if (name == kDefaultNetworkProfile) continue;
    Value later = profile_by_name(name).keys;
    move_to_layer(later, ++layer);
    overlay(keys, std::move(later));
  }
  return keys;
}

bool share_a_kind(ProfileNames first, ProfileNames second, std::string_view path) {
  const auto kind = [&](const Value& name) { return kind_of(read_name(name, path)); };
  return std::ranges::find_first_of(first, second, {}, kind, kind) != first.end();
}

void check_profiles_not_masked(std::span<const Value> expanded, const Value& section,
                               std::string_view where, Layer last_layer) {
  for (const KeyInfo& key : network_keys().keys()) {
    const auto setting = [&](const Value& keys) {
      const Value* value = keys.find(key.path);
      return canonical_text(value != nullptr ? *value
                                             : Value::scalar(std::string{key.fallback}, {}));
    };
    if (std::ranges::count(expanded, setting(expanded.front()), setting) == std::ssize(expanded)) {
      continue;
    }
    // The value that masks the profiles' is the latest that gives the key or its alternative.
    const Value* mask = nullptr;
    std::string_view mask_path;
    for (const std::string_view path : {key.path, key.alternative}) {
      const Value* value = path.empty() ? nullptr : section.find(path);
      if (value == nullptr || (mask != nullptr && mask->origin.layer > value->origin.layer)) {
        continue;
      }
      mask = value;
      mask_path = path;
    }
    if (mask == nullptr || mask->origin.layer > last_layer) continue;
    refuse(mask->origin, join_path(where, mask_path),
           fmt::format("masks {}, in which the {}", key.path,
                       last_layer == kFileLayer
                           ? "profile of --set differs from the file's; remove it, or give it "
                             "with --set too"
                           : "varied profiles differ; remove it, or vary something else"));
  }
}

}  // namespace fabricsim::scenarios
