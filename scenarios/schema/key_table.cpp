#include "scenarios/schema/key_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/base/text_file.h"

namespace fabricsim::scenarios {

void check_keys(const Value& section, std::string_view where,
                std::span<const std::string_view> paths) {
  const auto first_part = [](std::string_view path) { return path.substr(0, path.find('.')); };
  const auto valid_keys = [&] {
    std::vector<std::string_view> names;
    for (const std::string_view path : paths) {
      if (std::ranges::count(names, first_part(path)) == 0) names.push_back(first_part(path));
    }
    return fmt::format("valid keys: {}", fmt::join(names, ", "));
  };
  if (section.kind == Value::Kind::scalar || section.kind == Value::Kind::list) {
    refuse(section.origin, where, "expected 'key: value' pairs; " + valid_keys());
  }
  for (const Value& child : section.children) {
    if (std::ranges::find(paths, child.key, first_part) == paths.end()) {
      refuse(child.origin, where,
             fmt::format("unknown key {}; {}", excerpt(child.key), valid_keys()));
    }
    std::vector<std::string_view> below;
    for (const std::string_view path : paths) {
      if (first_part(path) == child.key && path != child.key) {
        below.push_back(path.substr(child.key.size() + 1));
      }
    }
    if (!below.empty()) check_keys(child, join_path(where, child.key), below);
  }
}

const Value* resolve_key(Value& section, std::string_view where, const KeyInfo& key) {
  const Value* value = section.find(key.path);
  const Value* other = key.alternative.empty() ? nullptr : section.find(key.alternative);
  if (value != nullptr && other != nullptr) {
    if (value->origin.layer == other->origin.layer) {
      refuse(other->origin, join_path(where, key.alternative),
             fmt::format("give either this or {} ({}), not both", join_path(where, key.path),
                         value->origin.describe()));
    }
    section.erase(value->origin.layer < other->origin.layer ? key.path : key.alternative);
  } else if (value == nullptr && other == nullptr) {
    if (key.fallback == kRequired) {
      refuse(section.origin, join_path(where, key.path), "is missing; expected " + key.form);
    }
    if (key.fallback != kUnset) section.put(key.path, Value::scalar(std::string{key.fallback}, {}));
  }
  return section.find(key.path);
}

}  // namespace fabricsim::scenarios
