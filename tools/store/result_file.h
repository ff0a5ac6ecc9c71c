// The result file, as docs/results.md describes it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "scenarios/run.h"
#include "tools/store/table.h"

namespace fabricsim::tools {

// Raise it for any change that an older reader would misread, and keep reading the older ones.
inline constexpr std::uint64_t kFormatVersion = 1;

// May be called from several threads.
void write_result_file(const std::filesystem::path& path, const scenarios::Scenario& scenario,
                       const scenarios::Outcome& outcome);

// `series` comes with one row per bin and port. Throws InputError for a file that is not ours.
Table read_table(const std::filesystem::path& path, const std::string& name);

}  // namespace fabricsim::tools
