// Reads the flow files of three simulators built on ns-3. Each holds a count and then that many
// rows.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "traffic/traces/flow_rows.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {
namespace {

using Words = std::vector<std::string_view>;

// Every row begins with source, destination and priority.
struct RowLayout {
  TraceFormat format;
  std::size_t fields;
  std::size_t start;  // The position of the start. The size comes just before it.
  std::string_view rest;
};
constexpr std::array<RowLayout, 3> kLayouts{
    {{TraceFormat::hpcc, 6, 5, "port, bytes, and the start in seconds"},
     {TraceFormat::ns3_rdma, 6, 4, "packets, and the start and the stop in seconds"},
     {TraceFormat::conweave, 5, 4, "bytes, and the start in seconds"}}};

// HPCC's generator writes this port in every row.
constexpr std::string_view kUsualPort = "100";
// ns3-rdma's flows are taken to start within this many seconds.
constexpr double kLatestStart = 60;

// Returns whether a row of six fields makes sense in ns3-rdma's layout: a small start, then a later
// stop.
bool could_be_ns3_rdma(const Words& words) {
  const double start = to_number(words[4]).value_or(-1);
  const bool may_be_time = start <= kLatestStart || contains(words[4], ".");
  return start >= 0 && may_be_time && to_number(words[5]) > start;
}

// Returns whether a row of six fields makes sense in HPCC's layout: a port, then whole bytes.
bool could_be_hpcc(const Words& words) {
  return words[3] == kUsualPort && std::ranges::all_of(words[4], is_digit) &&
         to_number(words[4]) > 0;
}

class Ns3FlowReader {
 public:
  explicit Ns3FlowReader(const TraceOptions& options)
      : options_{options},
        file_{load_text(options.path)},
        layout_{*std::ranges::find(kLayouts, options.format, &RowLayout::format)} {}

  Trace read() && {
    Lines lines{file_};
    if (!lines.next()) file_.whole().refuse("has only comments");
    const FileLocation count_line = lines.place();
    const std::int64_t count =
        parse_count(lines.text(), "the number of flows", 1, kMaxConnections, count_line);
    if (layout_.fields == 6) check_layout(lines, count);
    for (std::int64_t row = 0; row < count; ++row) {
      if (!lines.next()) {
        count_line.refuse(fmt::format("counts {} flows, but the file has {}", count, row));
      }
      read_row(lines.words(), lines.place());
    }
    trace_.ranks = hosts_;
    if (lines.next() && is_digit(lines.text().front())) {
      trace_.notes.push_back(
          fmt::format("the rows from line {} on are beyond the count of {}, and are left out, as "
                      "ns-3 leaves them",
                      lines.place().line, count));
    }
    note_times();
    return std::move(trace_);
  }

 private:
  // HPCC's and ns3-rdma's rows both have six numbers, so a wrong format would run, with wrong
  // flows.
  void check_layout(Lines lines, std::int64_t count) const {
    const bool is_hpcc = layout_.format == TraceFormat::hpcc;
    FileLocation first = file_.whole();
    std::int64_t doubtful = 0;
    for (std::int64_t row = 0; row < count && lines.next(); ++row) {
      const Words words = lines.words();
      if (words.size() != 6) return;
      if (is_hpcc ? !could_be_ns3_rdma(words) : !could_be_hpcc(words) || could_be_ns3_rdma(words)) {
        continue;
      }
      if (doubtful++ == 0) first = lines.place();
    }
    if (2 * doubtful < count) return;
    first.refuse(fmt::format(
        "the rows could be in either of two layouts. After the priority, format: hpcc has {}, and "
        "format: ns3-rdma has {}. {}",
        kLayouts[0].rest, kLayouts[1].rest,
        is_hpcc
            ? "As HPCC's, the flows have only a few bytes; give format: ns3-rdma, or larger flows"
            : "As ns3-rdma's, the starts make no sense; give format: hpcc"));
  }

  Rank read_host(std::string_view word, std::string_view what, const FileLocation& place) {
    const auto id = static_cast<Rank>(parse_count(word, what, 0, kMaxRanks - 1, place));
    hosts_ = std::max(hosts_, id + 1);
    return id;
  }

  [[nodiscard]] Time read_time(std::string_view word, std::string_view what,
                               const FileLocation& place) const {
    return start_after_origin(
        parse_number(word, what, 1e18, place) * options_.time_unit.value_or(1000_ms).real(),
        options_, place);
  }

  void read_row(const Words& words, const FileLocation& place) {
    if (words.size() != layout_.fields) {
      const std::string_view other = words.size() == 5 ? "; five fields are format: conweave" : "";
      place.refuse(
          fmt::format("has {} fields; expected {}: source, destination, priority, {}{}",
                      words.size(), layout_.fields, layout_.rest,
                      words.size() == 6 ? "; six fields are format: hpcc or ns3-rdma" : other));
    }
    const bool counts_packets = layout_.format == TraceFormat::ns3_rdma;
    const Bytes unit = counts_packets ? options_.packet_size : 1_B;
    if (layout_.format == TraceFormat::hpcc) parse_count(words[3], "the port", 0, 65'535, place);
    const Flow flow{
        .source = read_host(words[0], "the source", place),
        .destination = read_host(words[1], "the destination", place),
        .size = unit * parse_count(words[layout_.start - 1],
                                   counts_packets ? "the number of packets" : "the size in bytes",
                                   1, kLargestMessage.count() / unit.count(), place),
        .start = read_time(words[layout_.start], "the start", place),
        .priority = static_cast<sim::Priority>(
            parse_count(words[2], "the priority", 0, sim::kPriorities - 1, place))};
    add_flow(flow, place, trace_);
    if (!counts_packets) return;
    const Time stop = read_time(words[5], "the stop", place);
    if (stop <= flow.start) place.refuse("the flow stops before it starts");
  }

  void note_times() {
    if (layout_.format == TraceFormat::ns3_rdma) {
      trace_.notes.push_back(fmt::format(
          "a packet is taken as {} B (packet_size), and each flow sends all of its packets, "
          "even after its time to stop",
          options_.packet_size.count()));
    }
    const std::int64_t idle_seconds =
        std::ranges::min(trace_.flows.flows, {}, &Flow::start).start.count() /
        kPicosecondsPerSecond;
    if (idle_seconds > 0 && options_.time_origin == Time{}) {
      trace_.notes.push_back(
          fmt::format("no flow starts in the first {0} s; time_origin: {0}s leaves them out, for "
                      "finer time series",
                      idle_seconds));
    }
  }

  const TraceOptions& options_;
  TextFile file_;
  RowLayout layout_;
  Trace trace_;
  Rank hosts_ = 0;
};

}  // namespace

Trace read_ns3_flows(const TraceOptions& options) { return Ns3FlowReader{options}.read(); }

}  // namespace fabricsim::traffic
