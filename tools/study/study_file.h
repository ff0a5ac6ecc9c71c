// Reads and writes `study.h5`, which has a row for each run of a folder's latest sweep
// (docs/guide/studies.md).
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tools/study/study.h"

namespace fabricsim::tools {

inline constexpr const char* kStudyFile = "study.h5";

// Writes `study.h5` and `runs.csv`. A run's row has the times of `job`, or else of its first job.
void write_study(const std::filesystem::path& folder, const Study& study,
                 const std::optional<std::string>& job);

[[nodiscard]] bool is_study_file(const std::filesystem::path& path);
// Reads the study, and each run's figures from the file beside it. Throws InputError.
Study read_study(const std::filesystem::path& path);

}  // namespace fabricsim::tools
