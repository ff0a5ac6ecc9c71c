// Formats a sweep over message sizes as nccl-tests does, or beside the times of a measured log.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>

#include "scenarios/run/job_outcome.h"
#include "tools/study/server_fit.h"

namespace fabricsim::tools {

struct SizeResult {
  scenarios::JobOutcome::Collective collective;
  Time time;
  std::optional<Time> measured;
  std::optional<double> sampling_error{};
  bool is_fitted = false;  // Whether the profile was calibrated on this size.
};

struct FitReport {
  ServerFit fit;
  std::string file;
  std::vector<SizeResult>
      unfitted_before{};  // The sizes that were left out, under the old profile.
};

// The table is formatted in three parts, so that each row can be printed as soon as it is known.
std::string nccl_table_head(const scenarios::JobOutcome& job, bool beside_log);
std::string nccl_table_row(const SizeResult& result, std::int64_t ranks);
std::string nccl_table_foot(std::span<const SizeResult> results);

nlohmann::ordered_json nccl_table_json(std::span<const SizeResult> results, std::int64_t ranks);

// These two take the results of all sizes under the fitted profile.
std::string fit_text(const FitReport& report, std::span<const SizeResult> results);
nlohmann::ordered_json fit_json(const FitReport& report, std::span<const SizeResult> results);

}  // namespace fabricsim::tools
