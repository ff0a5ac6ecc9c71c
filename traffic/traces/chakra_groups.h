// The members of a Chakra trace's process groups.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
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

// Returns the file of groups that ASTRA-sim's generator STG writes beside PREFIX.RANK.et, which is
// PREFIX.json. Empty if there is none.
std::filesystem::path groups_file_beside(const std::filesystem::path& trace_file);

// Returns the ranks that differ from `rank` only in the involved dimensions, in ascending order.
// Ranks are numbered with the first dimension changing fastest.
std::vector<Rank> ranks_along(std::span<const std::int64_t> dimensions,
                              const std::vector<bool>& is_involved, Rank rank);

}  // namespace fabricsim::traffic
