// What `run` prints of one job.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "scenarios/run/job_outcome.h"
#include "tools/summary/statistics.h"

namespace fabricsim::tools {

// In GB/s, as nccl-tests defines them.
double algorithm_bandwidth(Bytes size, Time time);
double bus_bandwidth(const scenarios::JobOutcome::Collective& collective, Time time);

std::string spread_text(const Spread& spread);
// A sum that may be beyond the range of Bytes.
std::string readable_bytes(double bytes);

// Such as "Job train: ring AllReduce of 32 MiB, 8 groups of 32 ranks".
std::string job_heading(const scenarios::JobOutcome& job);
// A line for each kind of group: its calls, their bytes, and their time if that is known.
std::vector<std::pair<std::string, std::string>> kind_lines(const scenarios::JobOutcome& job);
nlohmann::ordered_json kinds_json(const scenarios::JobOutcome& job);

std::string job_text(const scenarios::JobOutcome& job);
nlohmann::ordered_json job_json(const scenarios::JobOutcome& job);

}  // namespace fabricsim::tools
