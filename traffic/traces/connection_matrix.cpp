// Reads htsim's connection matrices, with their triggers.
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/base/format.h"
#include "traffic/traces/flow_rows.h"
#include "traffic/volume.h"

namespace fabricsim::traffic {
namespace {

constexpr std::int64_t kLargestMatrixId = std::int64_t{1} << 40;

class MatrixReader {
 public:
  MatrixReader(const TextFile& file, const TraceOptions& options)
      : lines_{file}, whole_{file.whole()}, options_{options} {}

  Trace read() && {
    while (lines_.next()) {
      const std::string line = lower_case(lines_.text().substr(0, lines_.text().find('#')));
      if (const std::size_t arrow = line.find("->"); arrow != std::string::npos) {
        read_flow(trimmed(std::string_view{line}.substr(0, arrow)),
                  split_words(std::string_view{line}.substr(arrow + 2)));
      } else {
        read_other(split_words(line));
      }
    }
    check_count("connections", trace_.counts.operations);
    if (trace_.counts.operations == 0) whole_.refuse("has no connection");
    for (const auto& [id, known] : triggers_) {
      if (!known.declared) {
        known.first_use.refuse(fmt::format(
            "trigger {} is not declared; add a line such as 'trigger id {} oneshot'", id, id));
      }
    }
    check_count("triggers", std::ssize(triggers_));
    check_all_start();
    trace_.counts.details = {{"triggers", std::ssize(triggers_)}};
    if (has_priorities_) {
      trace_.notes.emplace_back("prio orders htsim's pulls, and has no effect here");
    }
    if (has_late_starts_) {
      trace_.notes.push_back(fmt::format(
          "start counts in units of {}{}", readable(time_unit()),
          options_.time_unit
              ? ""
              : "; htsim's programs differ, so set time_unit: 1ps if the file is for NDP or EQDS"));
    }
    return std::move(trace_);
  }

 private:
  struct KnownTrigger {
    TriggerId index = 0;
    FileLocation first_use;
    bool declared = false;
    bool is_oneshot = false;
  };
  using Words = std::vector<std::string_view>;

  [[noreturn]] void refuse(std::string_view why) const { lines_.place().refuse(why); }
  [[nodiscard]] Time time_unit() const { return options_.time_unit.value_or(1_us); }
  [[nodiscard]] std::int64_t count_at(const Words& words, std::size_t at, std::string_view what,
                                      std::int64_t least, std::int64_t most) const {
    return parse_count(at < words.size() ? words[at] : "", what, least, most, lines_.place());
  }

  KnownTrigger& trigger_at(const Words& words, std::size_t at) {
    const auto index = static_cast<TriggerId>(triggers_.size());
    const auto [entry, is_new] =
        triggers_.try_emplace(count_at(words, at, "the trigger's id", 1, kLargestMatrixId),
                              KnownTrigger{.index = index, .first_use = lines_.place()});
    if (is_new) trace_.flows.triggers.emplace_back();
    return entry->second;
  }

  void read_other(const Words& words) {
    const std::string keyword{words.front()};
    if (keyword == "trigger") return read_trigger(words);
    if (keyword == "failure") {
      refuse("failures are not read from this file; give them under failures in the scenario");
    }
    if (!is_among(keyword, "nodes connections triggers failures") || words.size() != 2) {
      refuse(
          fmt::format("unknown line {}; expected Nodes N, Connections N, Triggers N, a flow such "
                      "as '0->1 start 0 size 1000', or a trigger",
                      excerpt(lines_.text())));
    }
    const bool is_nodes = keyword == "nodes";
    const std::int64_t count =
        count_at(words, 1, keyword, is_nodes ? 1 : 0, is_nodes ? kMaxRanks : kMaxConnections);
    if (!header_.try_emplace(keyword, count, lines_.place()).second) {
      refuse(keyword + " is given twice");
    }
    if (is_nodes) trace_.ranks = count;
  }

  void read_trigger(const Words& words) {
    KnownTrigger* known = nullptr;
    std::string_view kind;
    std::int64_t count = 0;
    for (std::size_t at = 1; at < words.size(); ++at) {
      if (words[at] == "id") {
        known = &trigger_at(words, ++at);
      } else if (words[at] == "count") {
        count = count_at(words, ++at, "count", 1, kMaxConnections);
      } else if (is_among(words[at], "oneshot multishot barrier")) {
        kind = words[at];
      } else {
        refuse(fmt::format("unknown word {}; valid words: id, oneshot, multishot, barrier, count",
                           excerpt(words[at])));
      }
    }
    if (known == nullptr || kind.empty() || (kind == "barrier" && count == 0)) {
      refuse("expected 'trigger id K' and one of: oneshot, multishot, barrier count M");
    }
    if (std::exchange(known->declared, true)) refuse("this trigger is declared twice");
    known->is_oneshot = kind == "oneshot";
    if (kind != "oneshot") {
      trace_.flows.triggers[known->index].needed = kind == "barrier" ? count : 0;
    }
  }

  // Reads a line "SOURCE->DESTINATION ...". `words` are those after the arrow.
  void read_flow(std::string_view source, const Words& words) {
    if (!trace_.ranks) refuse("a flow comes before the line 'Nodes N'");
    const std::int64_t last_host = *trace_.ranks - 1;
    Flow flow{.source = static_cast<Rank>(
                  parse_count(source, "the source", 0, last_host, lines_.place())),
              .destination = static_cast<Rank>(count_at(words, 0, "the destination", 0, last_host)),
              .size = {},
              .start = {}};
    std::set<std::string_view> seen;
    for (std::size_t at = 1; at < words.size(); at += 2) {
      if (!seen.insert(words[at]).second) refuse(excerpt(words[at]) + " is given twice");
      read_property(words, at, flow);
    }
    if (!seen.contains("size")) refuse("the flow has no size");
    if (seen.contains("start") == seen.contains("trigger")) {
      refuse("a flow needs either start or trigger");
    }
    if (flow.started_by != kNoTrigger) {
      trace_.flows.triggers[flow.started_by].flows.push_back(
          static_cast<std::uint32_t>(flow_lines_.size()));
    }
    flow_lines_.push_back(lines_.place().line);
    add_flow(flow, lines_.place(), trace_);
  }

  void read_property(const Words& words, std::size_t at, Flow& flow) {
    const std::string_view key = words[at++];
    if (key == "size") {
      if (at < words.size() && words[at] == "0") {
        refuse("size 0 is htsim's endless flow; give a size, and time_limit to stop the run");
      }
      flow.size = Bytes{count_at(words, at, key, 1, kLargestMessage.count())};
    } else if (key == "start") {
      const double start =
          parse_number(at < words.size() ? words[at] : "", key, 1e18, lines_.place());
      flow.start = start_after_origin(start * time_unit().real(), options_, lines_.place());
      has_late_starts_ = has_late_starts_ || start > 0;
    } else if (key == "trigger") {
      flow.started_by = trigger_at(words, at).index;
    } else if (key == "send_done_trigger") {
      flow.fires_when_acknowledged = trigger_at(words, at).index;
    } else if (key == "recv_done_trigger") {
      flow.fires_when_received = trigger_at(words, at).index;
    } else if (key == "id" || key == "prio") {
      (void)count_at(words, at, key, 0, kLargestMatrixId);
      has_priorities_ = has_priorities_ || key == "prio";
    } else {
      refuse(
          fmt::format("unknown word {}; valid words: id, start, trigger, size, prio, "
                      "send_done_trigger, recv_done_trigger",
                      excerpt(key)));
    }
  }

  void check_count(const std::string& keyword, std::int64_t found) const {
    const auto stated = header_.find(keyword);
    if (stated == header_.end()) {
      if (found > 0) {
        whole_.refuse(fmt::format("has {} {}, and no line that counts them", found, keyword));
      }
    } else if (const auto& [count, place] = stated->second; count != found) {
      place.refuse(fmt::format("counts {} {}, but the file has {}", count, keyword, found));
    }
  }

  // Checks that every flow starts and that no oneshot trigger fires twice. It finishes each flow
  // that can start, and counts the firings.
  void check_all_start() const {
    const auto& [flows, triggers] = trace_.flows;
    std::vector<std::uint32_t> started;
    for (std::uint32_t flow = 0; flow < flows.size(); ++flow) {
      if (flows[flow].started_by == kNoTrigger) started.push_back(flow);
    }
    std::vector<std::int64_t> firings(triggers.size());
    for (std::size_t done = 0; done < started.size(); ++done) {
      const Flow& flow = flows[started[done]];
      for (const TriggerId fired : {flow.fires_when_acknowledged, flow.fires_when_received}) {
        if (fired != kNoTrigger) {
          std::ranges::copy(triggers[fired].started_at(++firings[fired]),
                            std::back_inserter(started));
        }
      }
    }
    for (const auto& [id, known] : triggers_) {
      const Trigger& trigger = triggers[known.index];
      const std::int64_t fired = firings[known.index];
      if (known.is_oneshot && fired > 1) {
        known.first_use.refuse(fmt::format(
            "trigger {} is a oneshot, and {} flows fire it; use a barrier or a multishot", id,
            fired));
      }
      const std::int64_t needed = trigger.needed == 0 ? std::ssize(trigger.flows) : trigger.needed;
      if (trigger.flows.empty() || fired >= needed) continue;
      FileLocation{.file = whole_.file, .line = flow_lines_[trigger.flows.back()]}.refuse(
          fmt::format("this flow never starts: trigger {} fires {} of the {} times that it must, "
                      "as too few flows fire it or they wait in a cycle",
                      id, fired, needed));
    }
  }

  Lines lines_;
  FileLocation whole_;
  const TraceOptions& options_;
  Trace trace_;
  std::map<std::string, std::pair<std::int64_t, FileLocation>> header_;
  std::map<std::int64_t, KnownTrigger> triggers_;
  std::vector<std::size_t> flow_lines_;
  bool has_priorities_ = false;
  bool has_late_starts_ = false;
};

}  // namespace

Trace read_connection_matrix(const TraceOptions& options) {
  const TextFile file = load_text(options.path);
  return MatrixReader{file, options}.read();
}

}  // namespace fabricsim::traffic
