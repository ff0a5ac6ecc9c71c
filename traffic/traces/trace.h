// Reads other tools' workloads (docs/guide/traces.md).
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "traffic/collectives/custom.h"
#include "traffic/flows/flow_set.h"
#include "traffic/programs/program.h"

namespace fabricsim::traffic {

enum class TraceFormat : std::uint8_t {
  chakra,
  goal,
  simai,
  msccl,
  htsim,
  hpcc,
  ns3_rdma,
  conweave
};
inline constexpr auto kTraceFormatNames = std::to_array<std::string_view>(
    {"chakra", "goal", "simai", "msccl", "htsim", "hpcc", "ns3-rdma", "conweave"});

inline bool lists_flows(TraceFormat format) { return format >= TraceFormat::htsim; }
// Returns whether the format is that of an ns-3 simulator, which numbers hosts and switches
// together.
inline bool is_for_ns3(TraceFormat format) { return format >= TraceFormat::hpcc; }

struct TraceOptions {
  std::filesystem::path path;
  TraceFormat format = TraceFormat::chakra;
  // These four apply only to Chakra traces.
  std::filesystem::path groups;
  bool replicate = false;
  std::optional<double> teraflops;
  std::vector<std::int64_t> dimensions;
  // The buffer's size, which applies only to MSCCL files.
  Bytes size;
  // These two apply only to lists of flows.
  std::optional<Time> time_unit;
  Time time_origin;
  // The payload of a packet, which applies only to ns3-rdma's flows.
  Bytes packet_size{1000};
};

struct Trace {
  // Totals as the files state them, before any algorithm turns collectives into messages.
  struct Counts {
    std::int64_t operations = 0;  // Collectives, sends and flows.
    double bytes = 0;             // The sum of their sizes.
    double compute_ps = 0;
    std::vector<std::pair<std::string, std::int64_t>> details;

    void add_operation(Bytes size) {
      ++operations;
      bytes += size.real();
    }
  };

  std::optional<Rank> ranks;  // If unset, the trace adapts to the job's number of GPUs.
  Counts counts;
  std::vector<std::filesystem::path> files;
  std::vector<std::string> notes;  // Lists the assumptions made, and what is not modelled.
  std::string incomplete;          // If not empty, says why the trace can be counted but not run.

  // Whether some node needed the option of that name.
  bool uses_teraflops = false;
  bool uses_dimensions = false;

  // Makes the program for a number of ranks, or throws JobError. It is unset if the trace lists
  // flows.
  std::function<std::shared_ptr<const Program>(Rank)> program;
  std::shared_ptr<const CustomAlgorithm> custom;
  FlowSet flows;  // Sources and destinations are ranks, which placement turns into NICs.

  void set_program(Program fixed) {
    ranks = fixed.ranks();
    program = [shared = std::make_shared<const Program>(std::move(fixed))](Rank) { return shared; };
  }
};

// Guesses the format from the path's extension. A folder or a prefix is taken for Chakra. Empty if
// the path does not tell.
std::optional<TraceFormat> guess_trace_format(const std::filesystem::path& path);

// read_trace() calls the reader of `options.format`. All of these throw InputError.
Trace read_trace(const TraceOptions& options);

Trace read_chakra(const TraceOptions& options);
Trace read_goal(const TraceOptions& options);
Trace read_simai_workload(const TraceOptions& options);
Trace read_msccl(const TraceOptions& options);
Trace read_connection_matrix(const TraceOptions& options);
Trace read_ns3_flows(const TraceOptions& options);

}  // namespace fabricsim::traffic
