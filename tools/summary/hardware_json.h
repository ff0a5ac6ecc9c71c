// Adds a fabric's oversubscription ratios, as it is cabled, to a JSON object.
#pragma once

#include <nlohmann/json.hpp>

#include "tools/store/result_file.h"

namespace fabricsim::tools {

// A ratio is null where its tier has no uplinks.
inline void add_cabled_ratios(const scenarios::Hardware& hardware, nlohmann::ordered_json& json) {
  for (const auto& [name, ratio] : scenarios::kHardwareRatios) {
    json[name] = hardware.*ratio > 0 ? nlohmann::ordered_json(hardware.*ratio) : nullptr;
  }
}

}  // namespace fabricsim::tools
