#include "scenarios/schema/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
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

Profile make_profile(std::string name, Value document) {
  Profile profile{.name = std::move(name), .kind = {}, .network = {}, .keys = std::move(document)};
  for (const auto& [key, text] :
       {std::pair{"kind", &profile.kind}, {"network", &profile.network}}) {
    if (const Value* value = profile.keys.find(key)) *text = boost::to_lower_copy(value->text);
    profile.keys.erase(key);
  }
  return profile;
}

const Profile& built_in_profile(std::string_view name) {
  static const auto profiles = [] {
    std::map<std::string_view, Profile> all;
    for (const BuiltInFile& file : built_in_profiles()) {
      const Origin origin = Origin::of("profile " + std::string{file.name}, kFirstProfileLayer);
      all[file.name] =
          make_profile(std::string{file.name}, parse_yaml(std::string{file.text}, origin));
    }
    return all;
  }();
  return profiles.at(name);
}

bool is_path(std::string_view text) { return text.find_first_of("./") != std::string_view::npos; }

Profile read_profile_file(Value name, std::string_view path, const std::filesystem::path& folder) {
  Value document = read_yaml_file(resolve_file(name, path, folder));
  const Value* const kind = document.find("kind");
  const ValueParser<std::size_t> kinds = position_among({"network", "switch", "server"});
  if (kind == nullptr) {
    refuse(document.origin, "kind",
           "is missing, so this is no profile; valid values: " + kinds.description);
  }
  read_as(kinds, *kind, "kind");
  std::vector<std::string_view> paths = network_keys().paths();
  std::erase(paths, "profile");
  std::erase(paths, "fabric.file");
  paths.emplace_back("kind");
  check_keys(document, "", paths);
  Profile profile = make_profile(std::filesystem::path{name.text}.lexically_normal().string(),
                                 std::move(document));
  profile.is_file = true;
  return profile;
}

}  // namespace

std::vector<std::string_view> profile_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(built_in_profiles(), std::back_inserter(names), &BuiltInFile::name);
  return names;
}

ValueParser<std::string> profile_parser() {
  const std::vector<std::string_view> names = profile_names();
  const ValueParser<std::size_t> position = position_among(names);
  return {position.description + ", or the path of a .yaml file",
          [=](const Value& value) {
            return is_path(text_of(value)) ? value.text : std::string{names[position.read(value)]};
          },
          {.words = names, .is_exhaustive = false}};
}

std::vector<Profile> read_profiles(std::span<const Value> names, std::string_view path,
                                   const std::filesystem::path& folder) {
  if (names.size() > kMostProfiles) refuse(names.back().origin, path, "more than 100 profiles");
  std::vector<Profile> profiles;
  for (const Value& item : names) {
    const std::string name = read_as(profile_parser(), item, path);
    profiles.push_back(is_path(name) ? read_profile_file(item, path, folder)
                                     : built_in_profile(name));
  }
  return profiles;
}

std::vector<Profile> choose_profiles(std::span<const Profile> named,
                                     std::string_view default_network) {
  std::vector<Profile> chosen;
  for (const Profile& profile : named) {
    const auto earlier = std::ranges::find(chosen, profile.kind, &Profile::kind);
    (earlier == chosen.end() ? chosen.emplace_back() : *earlier) = profile;
  }
  std::string network{default_network};
  for (const Profile& profile : chosen) {
    if (!profile.network.empty()) network = profile.network;
  }
  for (const Profile* usual :
       {&built_in_profile(kDefaultServerProfile), &built_in_profile(network)}) {
    if (std::ranges::count(chosen, usual->kind, &Profile::kind) == 0) {
      chosen.insert(chosen.begin(), *usual);
    }
  }
  return chosen;
}

Value expand_profiles(std::span<const Profile> chosen) {
  // The default network profile is always the lowest layer, because the others state only how they
  // differ from it.
  Value keys = built_in_profile(kDefaultNetworkProfile).keys;
  Layer layer = kFirstProfileLayer;
  for (const Profile& profile : chosen) {
    if (profile.name == kDefaultNetworkProfile) continue;
    Value later = profile.keys;
    move_to_layer(later, ++layer);
    overlay(keys, std::move(later));
  }
  return keys;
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
