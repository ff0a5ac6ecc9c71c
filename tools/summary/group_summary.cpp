#include "tools/summary/group_summary.h"

#include <fmt/format.h>

#include "sim/base/format.h"
#include "tools/terminal/text_table.h"

namespace fabricsim::tools {
namespace {

std::int64_t nvls_channels(const traffic::Graphs& graphs) {
  return graphs.has_nvls ? graphs.nvls_channels : 0;
}

}  // namespace

std::string groups_text(std::span<const scenarios::GroupCalls> groups) {
  std::string text;
  for (const auto& [kind, ranks, graphs, calls] : groups) {
    // The counts have the names under which NCCL prints them.
    text += fmt::format(
        "  Each {}group of {}: {} coll channels, {} nvls channels, {} p2p channels, {} p2p "
        "channels per peer\n",
        groups.size() > 1 ? kind + " " : "", counted(ranks, "rank"), graphs.channels,
        nvls_channels(graphs), graphs.send_channels, graphs.send_channels_per_peer);
    Rows rows{{"call", "size", "algorithm", "protocol", "channels", "queue pairs"}};
    for (const scenarios::CallChoice& call : calls) {
      rows.push_back(
          {std::string{name_of(call.collective)},
           readable(call.smallest) +
               (call.largest > call.smallest ? " to " + readable(call.largest) : ""),
           std::string{name_of(call.algorithm)}, std::string{name_of(call.protocol)},
           fmt::format("{}{}", call.channels, call.algorithm->is_point_to_point ? " per peer" : ""),
           std::to_string(call.queue_pairs)});
    }
    text += text_table(rows, "    ");
  }
  return text;
}

nlohmann::ordered_json groups_json(std::span<const scenarios::GroupCalls> groups) {
  nlohmann::ordered_json json = nlohmann::ordered_json::array();
  for (const auto& [kind, ranks, graphs, calls] : groups) {
    json.push_back({{"kind", kind},
                    {"ranks", ranks},
                    {"coll_channels", graphs.channels},
                    {"nvls_channels", nvls_channels(graphs)},
                    {"p2p_channels", graphs.send_channels},
                    {"p2p_channels_per_peer", graphs.send_channels_per_peer}});
    for (const scenarios::CallChoice& call : calls) {
      json.back()["calls"].push_back({{"collective", name_of(call.collective)},
                                      {"smallest_bytes", call.smallest.count()},
                                      {"largest_bytes", call.largest.count()},
                                      {"algorithm", name_of(call.algorithm)},
                                      {"protocol", name_of(call.protocol)},
                                      {"channels", call.channels},
                                      {"queue_pairs", call.queue_pairs}});
    }
  }
  return json;
}

}  // namespace fabricsim::tools
