// Text laid out for reading in a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fabricsim::tools {

using Rows = std::vector<std::vector<std::string>>;

// Left-aligned columns. A row may be short.
std::string text_table(const Rows& rows, std::string_view indent = "");

// Indented lines of a label and a value.
std::string labelled(const std::vector<std::pair<std::string, std::string>>& lines);

}  // namespace fabricsim::tools
