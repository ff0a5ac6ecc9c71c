// Exports a run as a trace in Chrome's JSON format, which Perfetto opens (docs/guide/report.md).
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace fabricsim::tools {

// Passes the trace to `sink` in blocks. Returns notes on what the trace lacks, which it also
// contains. Any InputError is thrown before the first block.
std::vector<std::string> write_perfetto_trace(const std::filesystem::path& path,
                                              const std::function<void(std::string_view)>& sink);

}  // namespace fabricsim::tools
