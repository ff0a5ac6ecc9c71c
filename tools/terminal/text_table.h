// Lays out text for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fabricsim::tools {

using Rows = std::vector<std::vector<std::string>>;

// Formats the rows in left-aligned columns. Rows may differ in length.
std::string text_table(const Rows& rows, std::string_view indent = "");

// Formats each label and its value as one indented line.
std::string labelled(const std::vector<std::pair<std::string, std::string>>& lines);

}  // namespace fabricsim::tools
