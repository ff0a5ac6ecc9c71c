// Brings `fabric.file` into a scenario.
#pragma once

#include <filesystem>

#include "scenarios/schema/scenario.h"

namespace fabricsim::scenarios {

// Whether the network's `fabric.file` is the output of ibnetdiscover, so that it is InfiniBand.
// False if those keys are at fault, which reading them reports.
bool is_wired_by_ibnetdiscover(const Value& section, const std::filesystem::path& folder);

// Reads the network's wiring files, whose paths are relative to `folder`. `section` is left so
// that it gives the same network from anywhere: with absolute paths, and with what the files state.
void read_wiring_files(NetworkSpec& network, Value& section, const std::filesystem::path& folder);

}  // namespace fabricsim::scenarios
