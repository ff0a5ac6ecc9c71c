#include "traffic/traces/trace.h"

#include <system_error>

#include "sim/base/text_file.h"

namespace fabricsim::traffic {

std::optional<TraceFormat> guess_trace_format(const std::filesystem::path& path) {
  const std::string ending = lower_case(path.extension().string());
  if (ending == ".goal") return TraceFormat::goal;
  if (ending == ".xml") return TraceFormat::msccl;
  if (ending == ".cm" || ending == ".tm") return TraceFormat::htsim;
  std::error_code unreadable;
  if (ending == ".et" || ending == ".gz" ||
      (ending != ".txt" && !is_regular_file(path, unreadable))) {
    return TraceFormat::chakra;
  }
  return std::nullopt;
}

Trace read_trace(const TraceOptions& options) {
  constexpr std::array kReaders{
      read_chakra,    read_goal,      read_simai_workload, read_msccl, read_connection_matrix,
      read_ns3_flows, read_ns3_flows, read_ns3_flows};
  Trace trace = kReaders[static_cast<std::size_t>(options.format)](options);
  if (trace.files.empty()) trace.files = {options.path};
  return trace;
}

}  // namespace fabricsim::traffic
