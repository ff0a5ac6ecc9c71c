#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace fabricsim::traffic {

// Parses JSON, and drops deeply nested values as it goes. Invalid text gives a discarded value.
inline nlohmann::json parse_shallow(std::string_view text) {
  using nlohmann::json;
  constexpr int kDeepest = 8;
  return json::parse(
      text, [](int depth, json::parse_event_t, const json&) { return depth <= kDeepest; }, false);
}

}  // namespace fabricsim::traffic
