// Reads the flow files of the HPCC authors' ns-3, which hold a count and then that many rows.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "traffic/traces/flow_rows.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {

Trace read_hpcc_flows(const TraceOptions& options) {
  const TextFile file = load_text(options.path);
  Lines lines{file};
  if (!lines.next()) file.whole().refuse("has only comments");
  const FileLocation count_line = lines.place();
  const std::int64_t count =
      parse_count(lines.text(), "the number of flows", 1, kMaxConnections, count_line);
  Trace trace;
  Rank hosts = 0;
  for (std::int64_t row = 0; row < count; ++row) {
    if (!lines.next()) {
      count_line.refuse(fmt::format("counts {} flows, but the file has {}", count, row));
    }
    const std::vector<std::string_view> words = lines.words();
    const FileLocation& place = lines.place();
    if (words.size() != 6) {
      place.refuse(
          fmt::format("has {} fields; expected 6: source, destination, priority, port, bytes, and "
                      "the start in seconds",
                      words.size()));
    }
    const auto host = [&](std::string_view word, std::string_view what) {
      const auto id = static_cast<Rank>(parse_count(word, what, 0, kMaxRanks - 1, place));
      hosts = std::max(hosts, id + 1);
      return id;
    };
    parse_count(words[3], "the port", 0, 65'535, place);
    const double start = parse_number(words[5], "the start", 1e18, place) *
                         options.time_unit.value_or(1000_ms).real();
    add_flow({.source = host(words[0], "the source"),
              .destination = host(words[1], "the destination"),
              .size = Bytes{parse_count(words[4], "the size in bytes", 1, kLargestMessage.count(),
                                        place)},
              .start = start_after_origin(start, options, place),
              .priority = static_cast<sim::Priority>(
                  parse_count(words[2], "the priority", 0, sim::kPriorities - 1, place))},
             place, trace);
  }
  trace.ranks = hosts;
  if (lines.next() && is_digit(lines.text().front())) {
    trace.notes.push_back(
        fmt::format("the rows from line {} on are beyond the count of {}, and are left out, as "
                    "HPCC's simulator leaves them",
                    lines.place().line, count));
  }
  const std::int64_t idle_seconds =
      std::ranges::min(trace.flows.flows, {}, &Flow::start).start.count() / kPicosecondsPerSecond;
  if (idle_seconds > 0 && options.time_origin == Time{}) {
    trace.notes.push_back(
        fmt::format("no flow starts in the first {0} s; time_origin: {0}s leaves them out, for "
                    "finer time series",
                    idle_seconds));
  }
  return trace;
}

}  // namespace fabricsim::traffic
