// Puts later layers of a scenario over earlier ones.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "scenarios/yaml/document.h"

namespace fabricsim::scenarios {

// Maps merge key by key. A network's `profile` becomes a list of the names of all layers, among
// which profiles.h chooses. Anything else is replaced whole. `path` is that of `base`.
void overlay(Value& base, Value later, const std::string& path = {});

void move_to_layer(Value& value, Layer layer);

// If `path` is a network's `profile`: the path of that network, which is empty for the main one.
std::optional<std::string> network_of_profile_key(std::string_view path);

struct Override {
  std::string key;  // Dotted, such as jobs.0.size.
  Value value;
};

// Reads the KEY=VALUE of --set. The value is YAML.
Override parse_set_option(std::string_view assignment);
// Reads the KEY=A,B of --vary, as a list.
Override parse_vary_option(std::string_view assignment);

void apply(Value& document, const Override& change);

}  // namespace fabricsim::scenarios
