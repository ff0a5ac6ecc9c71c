// Formats an explanation as text or JSON.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tools/summary/explain/explanation.h"

namespace fabricsim::tools {

// Long lists are cut short, unless `in_full`.
std::string explanation_text(const Explanation& explanation, const Scope& scope, bool in_full);
nlohmann::ordered_json explanation_json(const Explanation& explanation, const Scope& scope);

}  // namespace fabricsim::tools
