// What a comparison needs of one run, as its file has it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "scenarios/run/run.h"

namespace fabricsim::tools {

struct JobFigures {
  std::string name;  // Without jobs, the flows count as one job of one step, with no name.
  // Of each finished step.
  std::vector<std::int64_t> collective_ps;
  std::vector<std::int64_t> step_ps;
  // Negative unless the job is one collective. The second, over a time, is busbw.
  std::int64_t ideal_ps = -1;
  std::int64_t bus_bytes = -1;
};

struct RunFigures {
  std::string file;            // Empty if the run has left none.
  std::filesystem::path path;  // Where it was read. It is not packed.
  std::uint64_t seed = 0;
  std::string digest;
  std::string model_version;
  std::string failure;  // Empty if the run has completed.
  std::int64_t end_ps = 0;
  std::int64_t bytes_sent = 0;
  std::int64_t bytes_delivered = 0;
  std::int64_t spine_bytes = 0;
  std::int64_t drops = 0;
  std::int64_t pfc_pauses = 0;
  scenarios::Hardware hardware;
  std::vector<JobFigures> jobs;
};

// Both throw InputError.
RunFigures read_run_figures(const std::filesystem::path& path);
struct StoredScenario {
  std::string yaml;
  std::uint64_t input_hash = 0;
};
StoredScenario read_stored_scenario(const std::filesystem::path& path);

// To pass between processes.
std::string pack(const RunFigures& figures);
RunFigures unpack_figures(std::string_view bytes);

}  // namespace fabricsim::tools
