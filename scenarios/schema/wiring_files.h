// Reads the wiring files that a scenario names in `fabric.file`.
#pragma once

#include <filesystem>

#include "scenarios/schema/scenario.h"

namespace fabricsim::scenarios {

// Returns whether the network's `fabric.file` is the output of ibnetdiscover, which implies
// InfiniBand. Returns false if `fabric.file` or `fabric.format` is invalid; reading those keys
// reports the error later.
bool is_wired_by_ibnetdiscover(const Value& section, const std::filesystem::path& folder);

// Reads the network's wiring files, whose paths are relative to `folder`. It writes absolute paths
// and the settings that the files state into `section`, so that the resolved scenario gives the
// same network from any folder.
void read_wiring_files(NetworkSpec& network, Value& section, const std::filesystem::path& folder);

}  // namespace fabricsim::scenarios
