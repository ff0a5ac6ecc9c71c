// Reads one item of `jobs`, with the files that it names.
#pragma once

#include <filesystem>
#include <string>

#include "scenarios/schema/job_spec.h"
#include "scenarios/yaml/document.h"

namespace fabricsim::scenarios {

// Reads a job, and leaves `item` with its defaults filled in and its paths absolute. `where` is the
// item's dotted path, and `folder` is the base of relative paths. Throws InputError.
JobSpec read_job(Value& item, const std::string& where, const std::filesystem::path& folder);

}  // namespace fabricsim::scenarios
