#include "tools/report/page.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

namespace fabricsim::tools {

std::string script_text(const nlohmann::ordered_json& data) {
  return boost::replace_all_copy(
      data.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace), "<", "\\u003c");
}

std::string page_with(const nlohmann::ordered_json& data) {
  return fmt::format("{}{}{}", kPageBeforeData, script_text(data), kPageAfterData);
}

}  // namespace fabricsim::tools
