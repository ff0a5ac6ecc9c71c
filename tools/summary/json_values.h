#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace fabricsim::tools {

template <class T>
nlohmann::ordered_json or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nullptr;
}

}  // namespace fabricsim::tools
