// The result file, as docs/reference/results.md describes it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

#include "scenarios/run/run.h"
#include "tools/store/atomic_file.h"
#include "tools/store/table.h"

namespace fabricsim::tools {

// Raise it for any change that an older reader would misread, and keep reading the older ones.
inline constexpr std::uint64_t kFormatVersion = 1;

// As root attributes.
inline constexpr auto kHardwareCounts =
    std::to_array<std::pair<const char*, std::int64_t scenarios::Hardware::*>>(
        {{"switches", &scenarios::Hardware::switches},
         {"switch_ports", &scenarios::Hardware::switch_ports},
         {"transceivers", &scenarios::Hardware::transceivers},
         {"buffer_bytes", &scenarios::Hardware::buffer_bytes},
         {"switch_Mbps", &scenarios::Hardware::switch_mbps}});
inline constexpr auto kHardwareRatios =
    std::to_array<std::pair<const char*, double scenarios::Hardware::*>>(
        {{"oversubscription", &scenarios::Hardware::oversubscription},
         {"pod_oversubscription", &scenarios::Hardware::pod_oversubscription}});

void write_result_file(const std::filesystem::path& path, const scenarios::Scenario& scenario,
                       const scenarios::Outcome& outcome, DiskWait wait = DiskWait::wait);

namespace hdf5 {
class Handle;
}
// Opens a run's or a study's file for `read`. Throws InputError if it is missing, damaged, not
// ours, or too new.
void read_result_file(const std::filesystem::path& path,
                      const std::function<void(const hdf5::Handle&)>& read);

// `series` comes with one row per bin and port. Throws InputError for a file that is not ours.
Table read_table(const std::filesystem::path& path, const std::string& name);

}  // namespace fabricsim::tools
