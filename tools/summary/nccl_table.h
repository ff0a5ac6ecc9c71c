// Formats a sweep over message sizes as nccl-tests does, or beside the times of a measured log.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

#include "scenarios/run/job_outcome.h"

namespace fabricsim::tools {

struct SizeResult {
  scenarios::JobOutcome::Collective collective;
  Time time;
  std::optional<Time> measured;
};

// The table is formatted in three parts, so that each row can be printed as soon as it is known.
std::string nccl_table_head(const scenarios::JobOutcome& job, bool beside_log);
std::string nccl_table_row(const SizeResult& result, std::int64_t ranks);
std::string nccl_table_foot(std::span<const SizeResult> results);

nlohmann::ordered_json nccl_table_json(std::span<const SizeResult> results, std::int64_t ranks);

}  // namespace fabricsim::tools
