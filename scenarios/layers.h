// Puts later layers of a scenario over earlier ones.
#pragma once

#include <string>
#include <string_view>

#include "scenarios/document.h"

namespace fabricsim::scenarios {

// Maps merge key by key. Anything else is replaced whole.
void overlay(Value& base, Value later);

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
