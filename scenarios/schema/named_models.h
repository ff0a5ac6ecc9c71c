// Models that a job takes by name, from scenarios/models/, or from a user's file.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/schema/value_parsers.h"
#include "scenarios/yaml/document.h"

namespace fabricsim::scenarios {

ValueParser<std::string> model_name_parser();

// Where a model's keys came from, if from a file.
struct ModelSource {
  std::optional<std::filesystem::path> file;
  std::vector<std::string> notes;
};

// Puts the keys of the preset or the file that a job's `model` names beneath its own. `where` is
// its dotted path, and a file is relative to `folder`.
ModelSource expand_model(Value& model, const std::string& where,
                         const std::filesystem::path& folder);

}  // namespace fabricsim::scenarios
