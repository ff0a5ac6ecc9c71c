// Reads the `config.json` of a Hugging Face model.
#pragma once

#include <string>
#include <vector>

#include "scenarios/yaml/document.h"

namespace fabricsim::scenarios {

// Returns the keys under a job's `model` that describe the same shape. `own_keys` are those that
// the job gives itself. Throws InputError for an architecture that those keys cannot describe.
Value from_hugging_face(const Value& config, const Value& own_keys,
                        std::vector<std::string>& notes);

}  // namespace fabricsim::scenarios
