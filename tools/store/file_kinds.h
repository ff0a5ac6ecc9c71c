// Stops a command from overwriting a file of a different kind from the one that it writes.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace fabricsim::tools {

enum class FileKind : std::uint8_t { run, study, run_index, report, scenario, fitted_profile };

// The first line of a profile that `nccl-tests --fit` has written.
inline constexpr std::string_view kFittedProfileTitle =
    "# A server profile, calibrated by `fabricsim nccl-tests --fit`.";

// Throws InputError if there is a file at `path` that is neither empty nor of this kind, and
// std::system_error if none can be written there.
void check_replaceable(const std::filesystem::path& path, FileKind kind);

// Returns whether `path` holds the results of a run that completed.
bool is_finished_run(const std::filesystem::path& path);

}  // namespace fabricsim::tools
