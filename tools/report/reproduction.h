// Writes the shell commands that reproduce a study.
#pragma once

#include <span>
#include <string>

#include "tools/study/study.h"

namespace fabricsim::tools {

struct StudyCommands {
  std::string text;
  // If not, they need only the scenario of the first run, saved as scenario.yaml.
  bool needs_results = false;
};

// `options` are the arguments to pass on to `report`.
StudyCommands commands_for_study(const Study& study, std::span<const std::string> options);

}  // namespace fabricsim::tools
