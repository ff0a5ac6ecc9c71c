#pragma once

#include <functional>
#include <string_view>

#include "scenarios/run/table.h"

namespace fabricsim::tools {

// Formats `table` as CSV, and passes the text to `sink` in blocks.
void write_csv(const Table& table, const std::function<void(std::string_view)>& sink);

}  // namespace fabricsim::tools
