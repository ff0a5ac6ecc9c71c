// `study.h5`: a row for each run of a folder's latest sweep (docs/guide/studies.md).
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tools/study/study.h"

namespace fabricsim::tools {

inline constexpr const char* kStudyFile = "study.h5";

// Also writes `runs.csv`. The times in a run's row are those of `job`, or else of its first.
void write_study(const std::filesystem::path& folder, const Study& study,
                 const std::optional<std::string>& job);

[[nodiscard]] bool is_study_file(const std::filesystem::path& path);
// With the figures of the runs' files beside it. Throws InputError.
Study read_study(const std::filesystem::path& path);

}  // namespace fabricsim::tools
