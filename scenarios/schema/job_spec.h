// One item of a scenario's `jobs`.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "traffic/collectives/algorithm.h"
#include "traffic/flows/patterns.h"
#include "traffic/placement.h"
#include "traffic/programs/pace.h"
#include "traffic/traces/trace.h"
#include "traffic/training/setup.h"

namespace fabricsim::scenarios {

// Each kind of job has a table of keys of its own.
enum class JobKind : std::uint8_t { collective, model, pattern, program_trace, flow_trace };
inline constexpr std::array kJobKinds{JobKind::collective, JobKind::model, JobKind::pattern,
                                      JobKind::program_trace, JobKind::flow_trace};

constexpr bool is_made_of_flows(JobKind kind) {
  return kind == JobKind::pattern || kind == JobKind::flow_trace;
}

enum class Grouping : std::uint8_t { all, same_rank };

struct ServerChoice {
  traffic::Placement placement = traffic::Placement::packed;
  std::vector<sim::NodeId> listed;  // If not empty, these take the place of `placement`.
};

struct JobSpec {
  JobKind kind = JobKind::collective;
  std::string name;
  std::string network;
  std::optional<std::int64_t> servers;
  std::optional<std::int64_t> gpus_per_server;
  ServerChoice choice;
  traffic::RankOrder rank_order = traffic::RankOrder::topology;
  std::optional<sim::Priority> priority;  // Unset: each flow's own.
  traffic::Pace pace;
  std::optional<std::int64_t> warmup;  // In steps. Unset: until the step time settles.

  // Where these two are not set, NCCL chooses.
  const traffic::Algorithm* algorithm = nullptr;
  std::optional<traffic::Protocol> protocol;
  double skew = 0;

  traffic::Request request;
  Grouping grouping = Grouping::all;

  traffic::TrainingSetup model;
  std::string preset;  // The name of its model, if that is built in.

  traffic::PatternConfig pattern;
  std::vector<std::int64_t> storage;  // Servers, counted among the storage servers. Empty: all.

  traffic::TraceOptions trace_options;
  std::shared_ptr<const traffic::Trace> trace;
  Time trigger_latency;

  std::vector<std::filesystem::path> files;  // All files that were read for the job.
  std::vector<std::string> notes;
};

}  // namespace fabricsim::scenarios
