// Formats what NCCL chooses for a job's groups, for `run --dry-run`.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "scenarios/plan/group_calls.h"

namespace fabricsim::tools {

std::string groups_text(std::span<const scenarios::GroupCalls> groups);
nlohmann::ordered_json groups_json(std::span<const scenarios::GroupCalls> groups);

}  // namespace fabricsim::tools
