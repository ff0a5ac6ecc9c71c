// The HTML file of a report.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace fabricsim::tools {

// What bundle.js has made of page/: all that comes before the data, and all that comes after.
extern const std::string_view kPageBeforeData;
extern const std::string_view kPageAfterData;

// JSON that no text within it can lead out of a <script> element.
std::string script_text(const nlohmann::ordered_json& data);

std::string page_with(const nlohmann::ordered_json& data);

}  // namespace fabricsim::tools
