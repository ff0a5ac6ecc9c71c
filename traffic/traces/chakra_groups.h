// The members of a Chakra trace's process groups.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

// Maps a group's name to its ranks, in ascending order. An empty list stands for all ranks.
using ProcessGroups = std::map<std::string, std::vector<Rank>, std::less<>>;

// Reads a JSON file such as {"1": [0, 2]}. Throws InputError.
ProcessGroups read_process_groups(const std::filesystem::path& path);

// Adds the groups that a metadata node's input values define, if they define any.
void add_process_groups(std::string_view values, ProcessGroups& groups);

}  // namespace fabricsim::traffic
