// Writes the shell commands that reproduce a report's runs.
#pragma once

#include <span>
#include <string>

#include "tools/study/study.h"

namespace fabricsim::tools {

// The commands take the scenarios from the result files, so no scenario file is needed.
std::string commands_for_run(const RunMetrics& run);
// `options` are the arguments to pass on to `report`.
std::string commands_for_study(const Study& study, std::span<const std::string> options);

}  // namespace fabricsim::tools
