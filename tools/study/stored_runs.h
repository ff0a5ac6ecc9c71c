// Loads a study from the paths that the user names: a sweep's folder, its study.h5, or run files.
#pragma once

#include <span>
#include <string>

#include "tools/study/study.h"

namespace fabricsim::tools {

// Unless `paths` is a single sweep, the varied keys are those in which the runs' scenarios differ,
// apart from the seed. Throws InputError.
Study load_study(std::span<const std::string> paths);

}  // namespace fabricsim::tools
