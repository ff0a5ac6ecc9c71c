// Assembles the HTML file of a report.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace fabricsim::tools {

// The HTML that bundle.js makes of page/, split at the place where the data goes.
extern const std::string_view kPageBeforeData;
extern const std::string_view kPageAfterData;

// Returns false in a build with FABRICSIM_REPORT_PAGE=OFF, where both strings are empty.
inline bool has_report_page() { return !kPageBeforeData.empty(); }

// Serialises `data` with every "<" escaped, so that no string in it can end a <script> element.
std::string script_text(const nlohmann::ordered_json& data);

std::string page_with(const nlohmann::ordered_json& data);

}  // namespace fabricsim::tools
