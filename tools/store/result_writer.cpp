#include <algorithm>
#include <cmath>
#include <map>

#include "scenarios/schema/identity.h"
#include "tools/store/atomic_file.h"
#include "tools/store/findings_tables.h"
#include "tools/store/result_file.h"
#include "tools/store/table_writer.h"

namespace fabricsim::tools {
namespace {

void write_traffic(const hdf5::Handle& file, const scenarios::Outcome& outcome) {
  using scenarios::JobOutcome;
  using sim::FlowRecord;
  using sim::StepRecord;
  const sim::Results& results = outcome.results;
  const auto job_name = [&](const auto& row) { return results.job_names[row.job]; };
  std::map<std::string_view, const JobOutcome*> jobs_by_name;
  for (const JobOutcome& job : outcome.jobs) jobs_by_name[job.name] = &job;
  TableWriter{file, "flows", results.flows}
      .column("job", "name", job_name)
      .column("src", "NIC", &FlowRecord::source)
      .column("dst", "NIC", &FlowRecord::destination)
      .column("bytes", "B", &FlowRecord::bytes)
      .column("switch_hops", "count", &FlowRecord::switch_hops)
      .column("start_ps", "ps", &FlowRecord::start)
      .column("finish_ps", "ps", &FlowRecord::finish);
  TableWriter{file, "steps", results.steps}
      .column("job", "name", job_name)
      .column("step", "index", &StepRecord::step)
      .column("start_ps", "ps", [](auto& row) { return row.times.start; })
      .column("finish_ps", "ps", [](auto& row) { return row.times.finish; })
      .column("pfc_pauses", "count", &StepRecord::pfc_pauses)
      .column("collective_start_ps", "ps", [](auto& row) { return row.times.collective_start; })
      .column("collective_finish_ps", "ps", [](auto& row) { return row.times.collective_finish; })
      .column("switch_drops", "count", &StepRecord::switch_drops)
      .column("collective_ps", "ps", [&](const StepRecord& row) {
        const auto& times = jobs_by_name.at(job_name(row))->collective_times;
        return row.step < times.size() ? times[row.step] : kNotReached;
      });
  TableWriter{file, "jobs", outcome.jobs}
      .column("job", "name", &JobOutcome::name)
      .column("groups", "count", &JobOutcome::groups)
      .column("ranks", "count", &JobOutcome::ranks)
      .column(
          "size_bytes", "B",
          [](auto& job) { return job.collective ? job.collective->call.request.size : Bytes{-1}; })
      .column("bytes_per_nic", "B", &JobOutcome::bytes_per_nic)
      .column("ideal_ps", "ps",
              [](auto& job) { return job.collective ? job.collective->ideal : kNotReached; })
      .column("what", "name", &JobOutcome::what)
      .column("messages", "count", [](auto& job) { return job.sent.messages; })
      .column("message_bytes", "B", [](auto& job) { return job.sent.payload; })
      .column("alone_ps", "ps", [](auto& job) { return job.alone.value_or(kNotReached); })
      .column("bus_bytes", "B",
              [](auto& job) {
                return job.collective ? std::llround(job.collective->call.request.size.real() *
                                                     job.collective->bus_factor)
                                      : -1;
              })
      .column("warmup_steps", "count", [](auto& job) { return job.warm_up.steps; });
}

void write_group_kinds(const hdf5::Handle& file, const std::vector<scenarios::JobOutcome>& jobs) {
  std::vector<std::pair<std::string, traffic::KindTotals>> rows;
  for (const scenarios::JobOutcome& job : jobs) {
    for (const traffic::KindTotals& kind : job.kinds) rows.emplace_back(job.name, kind);
  }
  TableWriter{file, "group_kinds", rows}
      .column("job", "name", [](auto& row) { return row.first; })
      .column("kind", "name", [](auto& row) { return row.second.kind; })
      .column("bytes", "B", [](auto& row) { return std::llround(row.second.bytes); })
      .column("time_ps", "ps", [](auto& row) { return row.second.time; });
}

std::string on_network(const std::string& network, const std::string& links) {
  return network.empty() ? links : network + "/" + links;
}

void write_utilisation(const hdf5::Handle& file, const std::vector<scenarios::NetworkLoad>& loads) {
  using scenarios::LinkLoad;
  std::vector<LinkLoad> rows;
  for (const scenarios::NetworkLoad& load : loads) {
    for (const LinkLoad& each : load.links) {
      rows.emplace_back(each).links = on_network(load.network, each.links);
    }
  }
  TableWriter{file, "utilisation", rows}
      .column("links", "name", &LinkLoad::links)
      .column("mean", "share", &LinkLoad::mean)
      .column("peak", "share", &LinkLoad::peak)
      .column("window_ps", "ps", [&](auto& /*row*/) { return loads.front().window; });
}

void write_ports(const hdf5::Handle& file, const scenarios::Scenario& scenario,
                 const scenarios::Outcome& outcome) {
  using sim::PortRecord;
  const sim::Results& results = outcome.results;
  TableWriter{file, "ports", results.ports}
      .column("node", "name", [&](auto& row) { return results.node_names[row.node]; })
      .column("port", "index", &PortRecord::port)
      .column("peer", "name", [&](auto& row) { return results.node_names[row.peer]; })
      .column("tx_bytes", "B", [](auto& row) { return row.counters.tx_bytes; })
      .column("pauses_sent", "count", [](auto& row) { return row.counters.pauses_sent; })
      .column("paused_ps", "ps", [](auto& row) { return row.counters.paused; })
      .column("peak_queue_bytes", "B", [](auto& row) { return row.counters.peak_queue; })
      .column("drops", "count", [](auto& row) { return row.counters.drops; })
      .column("rate_bps", "b/s", &PortRecord::rate)
      .column("ecn_marks", "count", [](auto& row) { return row.counters.ecn_marks; })
      .column("headroom_bytes", "B", &PortRecord::headroom)
      .column("tier", "index", [&](auto& row) { return outcome.tiers[row.node]; })
      .column("links", "name", [&](auto& row) {
        const auto& kind = outcome.links.kinds[outcome.links.of_port[&row - results.ports.data()]];
        return on_network(scenario.networks[kind.network].name, kind.name);
      });
}

void write_series(const hdf5::Handle& file, const sim::Results& results) {
  const sim::Series& series = results.series;
  const hdf5::Handle group = hdf5::create_group(file, "series");
  hdf5::write_attribute(group, "bin_ps", series.bin_width.count());
  const auto scale = [&](const std::string& name, const std::string& units, std::size_t count,
                         std::int64_t step) {
    Numbers marks(count);
    for (std::size_t i = 0; i < count; ++i) marks[i] = static_cast<std::int64_t>(i) * step;
    hdf5::Handle column = hdf5::write_column(group, {name, units, std::move(marks)});
    hdf5::make_scale(column, name);
    return column;
  };
  const hdf5::Handle times = scale("time_ps", "ps", series.bins, series.bin_width.count());
  const hdf5::Handle ports = scale("port", "row of /ports", results.ports.size(), 1);
  hdf5::write_matrix(group, "tx_bytes", "B", series.tx_bytes, times, ports);
  hdf5::write_matrix(group, "paused_ps", "ps", series.paused_ps, times, ports);
  hdf5::write_matrix(group, "queue_bytes", "B", series.queue_bytes, times, ports);
}

void write_run_attributes(const hdf5::Handle& file, const scenarios::Scenario& scenario,
                          const scenarios::Outcome& outcome) {
  const sim::Results& results = outcome.results;
  hdf5::write_attribute(file, "format_version", kFormatVersion);
  hdf5::write_attribute(file, "program_version", FABRICSIM_VERSION);
  hdf5::write_attribute(file, "model_version", std::string{scenarios::model_version()});
  hdf5::write_attribute(file, "input_hash", scenarios::hash_of_inputs(scenario));
  hdf5::write_attribute(file, "drops", results.totals.drops);
  hdf5::write_attribute(file, "pfc_pauses", results.totals.pfc_pauses);
  hdf5::write_attribute(file, "seed", scenario.run.seed);
  hdf5::write_attribute(file, "scenario", scenarios::stored_scenario(scenario, outcome.idle_keys));
  hdf5::write_attribute(file, "digest", sim::digest(results));
  hdf5::write_attribute(file, "completed", results.completed() ? 1U : 0U);
  hdf5::write_attribute(file, "cause", results.failure);
  hdf5::write_attribute(file, "end_ps", results.end.count());
  hdf5::write_attribute(file, "data_packet_hops", results.totals.data_packet_hops);
  hdf5::write_attribute(file, "bytes_sent", results.totals.sent.count());
  hdf5::write_attribute(file, "bytes_delivered", results.totals.delivered.count());
  hdf5::write_attribute(file, "spine_bytes", results.totals.through_spines.count());
  hdf5::write_attribute(file, "timeout_wait_ps", results.totals.timeout_wait.count());
  for (const auto& [name, count] : results.totals.reactions()) {
    hdf5::write_attribute(file, name, count);
  }
  for (std::size_t cause = 0; cause < sim::kDropCauseNames.size(); ++cause) {
    hdf5::write_attribute(file, std::string{"drops_by_"} + sim::kDropCauseNames[cause],
                          results.totals.drops_by_cause[cause]);
  }
}

}  // namespace

void write_result_file(const std::filesystem::path& path, const scenarios::Scenario& scenario,
                       const scenarios::Outcome& outcome, DiskWait wait) {
  const hdf5::Handle file = hdf5::create_in_memory();
  write_run_attributes(file, scenario, outcome);
  for (const auto& [name, count] : kHardwareCounts) {
    hdf5::write_attribute(file, name, outcome.hardware.*count);
  }
  for (const auto& [name, ratio] : kHardwareRatios) {
    hdf5::write_real_attribute(file, name, outcome.hardware.*ratio);
  }
  hdf5::write_attribute(file, "steps_reused", outcome.steps_reused);
  write_traffic(file, outcome);
  write_group_kinds(file, outcome.jobs);
  write_ports(file, scenario, outcome);
  write_utilisation(file, outcome.loads);
  write_series(file, outcome.results);
  if (const auto& findings = outcome.results.findings) {
    write_findings(file, *findings, outcome.results.job_names);
  }
  write_atomically(path, hdf5::image_of(file), wait);
}

}  // namespace fabricsim::tools
