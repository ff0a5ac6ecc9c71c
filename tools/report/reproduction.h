// The shell commands that make a report's runs again.
#pragma once

#include <span>
#include <string>

#include "tools/study/study.h"

namespace fabricsim::tools {

// Each takes the scenarios from the result files, so that no other file is needed.
std::string commands_for_run(const RunFigures& run);
// `options` are those of `report`, as words.
std::string commands_for_study(const Study& study, std::span<const std::string> options);

}  // namespace fabricsim::tools
