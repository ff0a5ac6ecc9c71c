#include "tools/report/perfetto_trace.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <numeric>

#include "sim/base/format.h"
#include "tools/report/port_series.h"
#include "tools/store/findings_tables.h"
#include "tools/store/result_file.h"
#include "tools/store/table_reader.h"

namespace fabricsim::tools {
namespace {

using Event = nlohmann::ordered_json;

// The trace is limited in size, because Perfetto's viewer holds it in a browser's memory.
constexpr std::size_t kMaxSlicesPerTable = 250'000;
constexpr std::size_t kMaxPortsWithCounters = 128;

// Holds a table whose rows have a start and a finish time.
struct SpanTable {
  bool is_stored = false;
  std::optional<double> share;  // It is set if the table is an even sample.
  std::size_t rows_begun = 0;
  // Lists the rows that began, in order of their starts, up to kMaxSlicesPerTable.
  std::vector<std::size_t> rows;
  std::map<std::string, Numbers> numbers;
  std::map<std::string, Texts> texts;

  [[nodiscard]] std::int64_t number(const char* column, std::size_t row) const {
    return numbers.at(column)[row];
  }
  [[nodiscard]] const std::string& text(const char* column, std::size_t row) const {
    return texts.at(column)[row];
  }
};

SpanTable read_spans(const hdf5::Handle& file, const std::string& name,
                     const std::vector<std::string>& texts, std::vector<std::string> numbers) {
  SpanTable table;
  table.is_stored = hdf5::has_member(file, name);
  if (!table.is_stored) return table;
  table.share = sampled_share(file, name);
  TableReader reader{file, name};
  numbers.insert(numbers.end(), {"start_ps", "finish_ps"});
  for (const std::string& column : texts) table.texts[column] = reader.texts(column);
  for (const std::string& column : numbers) table.numbers[column] = reader.numbers(column);
  const Numbers& starts = table.numbers["start_ps"];
  for (std::size_t row = 0; row < starts.size(); ++row) {
    if (starts[row] >= 0) table.rows.push_back(row);
  }
  std::ranges::stable_sort(table.rows, {}, [&](std::size_t row) { return starts[row]; });
  table.rows_begun = table.rows.size();
  table.rows.resize(std::min(table.rows_begun, kMaxSlicesPerTable));
  return table;
}

// Writes trace events. A "process" is a group of tracks, and a track holds the slices of one name.
class TraceEvents {
 public:
  TraceEvents(const std::function<void(std::string_view)>& sink, Time end)
      : sink_{sink}, end_{end} {}

  // Writes a slice as asynchronous events, since only those may overlap. An unfinished slice lasts
  // to the end of the run.
  void slice(const std::string& process, const char* category, const std::string& name,
             std::int64_t start_ps, std::int64_t finish_ps, Event details) {
    if (finish_ps < 0) details["unfinished"] = true;
    Event event = head("b", process, name, start_ps);
    event["cat"] = category;
    event["id"] = ++slices_;
    event["args"] = std::move(details);
    add(event);
    event.erase("args");
    event["ph"] = "e";
    event["ts"] = microseconds(std::max(start_ps, finish_ps < 0 ? end_.count() : finish_ps));
    add(event);
  }

  void counter(const std::string& process, const std::string& name, std::int64_t time_ps,
               Event values) {
    Event event = head("C", process, name, time_ps);
    event["args"] = std::move(values);
    add(event);
  }

  void finish(const std::vector<std::string>& notes) {
    for (const std::string& note : notes) add(head("i", "Notes on this trace", note, 0));
    sink_(text_ + "\n]}\n");
  }

 private:
  static double microseconds(std::int64_t time_ps) { return static_cast<double>(time_ps) / 1e6; }

  Event head(const char* phase, const std::string& process, const std::string& name,
             std::int64_t time_ps) {
    const auto [entry, is_new] = pids_.try_emplace(process, pids_.size() + 1);
    const std::size_t pid = entry->second;
    if (is_new) {
      add({{"ph", "M"}, {"name", "process_name"}, {"pid", pid}, {"args", {{"name", process}}}});
    }
    return {
        {"ph", phase}, {"name", name}, {"pid", pid}, {"tid", pid}, {"ts", microseconds(time_ps)}};
  }

  void add(const Event& event) {
    constexpr std::size_t kBlockBytes = 1 << 16;
    text_ += std::exchange(separator_, ",\n");
    text_ += event.dump(-1, ' ', false, Event::error_handler_t::replace);
    if (text_.size() >= kBlockBytes) sink_(std::exchange(text_, {}));
  }

  const std::function<void(std::string_view)>& sink_;
  Time end_;
  std::map<std::string, std::size_t> pids_;
  std::size_t slices_ = 0;
  std::string text_ = R"({"displayTimeUnit":"ns","traceEvents":[)";
  const char* separator_ = "\n";
};

struct TracedRun {
  PortSeries port_series;
  SpanTable steps;
  SpanTable path;
  SpanTable flows;
  SpanTable transfers;
  SpanTable pauses;
};

TracedRun read_traced_run(const std::filesystem::path& path) {
  TracedRun run;
  run.port_series = read_port_series(path);
  read_result_file(path, [&](const hdf5::Handle& file) {
    run.steps = read_spans(file, "steps", {"job"},
                           {"step", "pfc_pauses", "collective_start_ps", "collective_finish_ps"});
    run.path = read_spans(file, "critical_path", {"job", "what", "cause"},
                          {"step", "src", "dst", "bytes", "lost_ps"});
    run.flows = read_spans(file, "flows", {"job"}, {"src", "dst", "bytes"});
    run.transfers = read_spans(file, "transfers", {"job"}, {"src", "dst", "bytes"});
    run.pauses = read_spans(file, "pauses", {}, {"port"});
    for (const std::int64_t port : run.pauses.numbers["port"]) {
      if (port < 0 || port >= std::ssize(run.port_series.stored.ports)) {
        throw hdf5::Error{"a pause of no port"};
      }
    }
  });
  return run;
}

void trace_steps(const SpanTable& steps, TraceEvents& events) {
  for (const std::size_t row : steps.rows) {
    const std::string process = "job " + steps.text("job", row);
    const std::int64_t step = steps.number("step", row);
    events.slice(process, "step", "step", steps.number("start_ps", row),
                 steps.number("finish_ps", row),
                 {{"step", step}, {"pfc_pauses", steps.number("pfc_pauses", row)}});
    if (const std::int64_t start = steps.number("collective_start_ps", row); start >= 0) {
      events.slice(process, "collective", "communication", start,
                   steps.number("collective_finish_ps", row), {{"step", step}});
    }
  }
}

void trace_path(const SpanTable& path, TraceEvents& events) {
  for (const std::size_t row : path.rows) {
    Event details;
    for (const char* column : {"what", "cause"}) details[column] = path.text(column, row);
    for (const char* column : {"step", "src", "dst", "bytes", "lost_ps"}) {
      details[column] = path.number(column, row);
    }
    events.slice("job " + path.text("job", row), "critical_path", "critical path",
                 path.number("start_ps", row), path.number("finish_ps", row), std::move(details));
  }
}

// `category` is "flow" or "transfer".
void trace_sends(const SpanTable& sends, const char* category, TraceEvents& events) {
  for (const std::size_t row : sends.rows) {
    const std::int64_t source = sends.number("src", row);
    const std::int64_t destination = sends.number("dst", row);
    events.slice(fmt::format("job {}, NIC {}", sends.text("job", row), source), category,
                 fmt::format("{} to NIC {}", category, destination), sends.number("start_ps", row),
                 sends.number("finish_ps", row),
                 {{"src", source}, {"dst", destination}, {"bytes", sends.number("bytes", row)}});
  }
}

std::string process_of(const PortSeries& port_series, std::size_t port) {
  return "ports of " + port_series.stored.nodes[port_series.stored.ports[port].node].name;
}

void trace_pauses(const TracedRun& run, TraceEvents& events) {
  for (const std::size_t row : run.pauses.rows) {
    const auto port = static_cast<std::size_t>(run.pauses.number("port", row));
    events.slice(process_of(run.port_series, port), "pause",
                 run.port_series.name_of(port) + " held", run.pauses.number("start_ps", row),
                 run.pauses.number("finish_ps", row), {{"port", port}});
  }
}

// Chooses the ports that get counters: those held longest, and those with the deepest queues.
std::vector<std::size_t> ports_with_counters(const std::vector<sim::PortRecord>& ports) {
  std::vector<std::size_t> chosen;
  const auto take_worst = [&](const auto& amount_of) {
    std::vector<std::size_t> order(ports.size());
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](std::size_t port) {
      return amount_of(port) == 0 || std::ranges::count(chosen, port) > 0;
    });
    std::ranges::stable_sort(order, std::greater{}, amount_of);
    order.resize(std::min(order.size(), kMaxPortsWithCounters / 2));
    std::ranges::copy(order, std::back_inserter(chosen));
  };
  take_worst([&](std::size_t port) { return ports[port].counters.paused.count(); });
  take_worst([&](std::size_t port) { return ports[port].counters.peak_queue.count(); });
  return chosen;
}

// Writes the counters. They cover the whole run, even if the slices of pauses do not.
void trace_series(const PortSeries& port_series, TraceEvents& events) {
  const std::vector<std::size_t> ports = ports_with_counters(port_series.stored.ports);
  const std::size_t bins = port_series.series.bins;
  const std::size_t bins_per_sample = 1 + (bins * ports.size() / kMaxSlicesPerTable);
  for (const std::size_t port : ports) {
    Event last;
    for (std::size_t first = 0; first < bins; first += bins_per_sample) {
      const std::size_t next = std::min(first + bins_per_sample, bins);
      std::int64_t queue = 0;
      double paused = 0;
      for (std::size_t bin = first; bin < next; ++bin) {
        queue = std::max(queue, port_series.series.queue_bytes[port_series.cell(bin, port)]);
        paused += static_cast<double>(port_series.series.paused_ps[port_series.cell(bin, port)]);
      }
      const Time start = port_series.start_of(first);
      const Event values{{"peak queue (B)", queue},
                         {"held (%)", 100 * paused / (port_series.start_of(next) - start).real()}};
      if (values == std::exchange(last, values)) continue;
      events.counter(process_of(port_series, port), port_series.name_of(port), start.count(),
                     values);
    }
  }
}

std::int64_t total_bytes(const SpanTable& sends) {
  const Numbers& bytes = sends.numbers.at("bytes");
  return std::reduce(bytes.begin(), bytes.end());
}

// Release 0.1.0 stored only a run's first pauses. They are complete if they add up to the time for
// which the ports were held.
bool has_all_pauses(const TracedRun& run) {
  std::int64_t missing = 0;
  for (const sim::PortRecord& port : run.port_series.stored.ports) {
    missing += port.counters.paused.count();
  }
  for (const std::size_t row : run.pauses.rows) {
    const std::int64_t finish = run.pauses.number("finish_ps", row);
    missing -=
        (finish < 0 ? run.port_series.end.count() : finish) - run.pauses.number("start_ps", row);
  }
  return missing <= 0;
}

std::vector<std::string> notes_on_missing_data(const TracedRun& run) {
  std::vector<std::string> notes;
  const auto check = [&](const SpanTable& table, const char* name, bool is_stored_whole) {
    if (table.share.value_or(1) < 1) {
      notes.push_back(
          fmt::format("The file has an even sample of {:.3g}% of the {}; sample_rows raises that.",
                      100 * table.share.value_or(1), name));
    }
    if (is_stored_whole && table.rows.size() == table.rows_begun) return;
    if (table.rows.empty()) {
      notes.push_back(fmt::format("The file has recorded no {}.", name));
      return;
    }
    notes.push_back(fmt::format(
        "The trace lacks some {}: the last of its {} begins at {}, and the run ends at {}.", name,
        table.rows.size(), readable(Time{table.number("start_ps", table.rows.back())}),
        readable(run.port_series.end)));
  };
  check(run.steps, "steps", true);
  check(run.flows, "flows", true);
  check(run.path, "legs of critical paths", true);
  if (run.transfers.is_stored && run.pauses.is_stored) {
    check(run.transfers, "transfers",
          run.transfers.share || total_bytes(run.transfers) >= total_bytes(run.flows));
    check(run.pauses, "pauses", run.pauses.share || has_all_pauses(run));
  } else {
    notes.emplace_back(
        "The file has no single transfers, pauses or critical path, as it recorded no causes. "
        "The trace shows whole flows, and pauses as counters; run it again for the rest.");
  }
  return notes;
}

}  // namespace

std::vector<std::string> write_perfetto_trace(const std::filesystem::path& path,
                                              const std::function<void(std::string_view)>& sink) {
  const TracedRun run = read_traced_run(path);
  TraceEvents events{sink, run.port_series.end};
  trace_steps(run.steps, events);
  trace_path(run.path, events);
  trace_sends(run.flows, "flow", events);
  trace_sends(run.transfers, "transfer", events);
  trace_pauses(run, events);
  trace_series(run.port_series, events);
  std::vector<std::string> notes = notes_on_missing_data(run);
  events.finish(notes);
  return notes;
}

}  // namespace fabricsim::tools
