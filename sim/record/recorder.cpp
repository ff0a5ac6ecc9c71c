#include "sim/record/recorder.h"

#include <algorithm>

namespace fabricsim::sim {
namespace {

// Below a dozen packet times, a bin shows single packets rather than load.
constexpr std::int64_t kNarrowestBinPs = 1'000'000;

void count_in_step(Time pause, std::span<const StepTimes> steps,
                   std::vector<std::int64_t>& counts) {
  const auto next = std::ranges::upper_bound(steps, pause, {}, &StepTimes::start);
  if (next == steps.begin()) return;
  const Time finish = std::prev(next)->finish;
  if (finish == kNotReached || pause < finish) ++counts[next - steps.begin() - 1];
}

}  // namespace

Recorder::Recorder(Cluster& cluster, Time window, std::int64_t series_cells)
    : cluster_{cluster},
      series_{cluster.port_count(), series_cells,
              window * divide_up(kNarrowestBinPs, window.count())} {
  for (const Cluster::Part& part : cluster.parts()) {
    pauses_.resize(pauses_.size() + part.endpoints.jobs.size());
  }
}

Time Recorder::catch_up(Time now) {
  while (series_.bin_end() <= now) close_bin(series_.bin_end());
  count_pauses_by_step();
  return series_.bin_end();
}

void Recorder::close_bin(Time now) {
  cluster_.read_ports(now, readings_);
  series_.close_bin(readings_);
}

void Recorder::count_pauses_by_step() {
  std::size_t first_job = 0;
  for (Cluster::Part& part : cluster_.parts()) {
    std::vector<Time> pauses;
    for (Switch& network_switch : part.switches) {
      std::ranges::copy(network_switch.take_pause_times(), std::back_inserter(pauses));
    }
    for (const JobEntry& entry : part.endpoints.jobs) {
      const std::span<const StepTimes> steps = entry.job->steps();
      std::vector<std::int64_t>& counts = pauses_[first_job++];
      counts.resize(steps.size());
      for (const Time pause : pauses) count_in_step(pause, steps, counts);
    }
  }
}

double Recorder::progress() const {
  double arrived = 0;
  double total = 0;
  for (const Cluster::Part& part : cluster_.parts()) {
    for (const Server& server : part.servers) arrived += server.bytes_arrived().real();
    for (const JobEntry& entry : part.endpoints.jobs) total += entry.job->total_bytes();
  }
  return total > 0 ? arrived / total : 0;
}

Results Recorder::finish(Time stop) {
  catch_up(stop);
  close_bin(stop);
  Results results;
  for (const Cluster::Part& part : cluster_.parts()) {
    add_traffic(part, results);
    add_ports(part, results);
  }
  results.series = series_.take_series();
  return results;
}

void Recorder::add_traffic(const Cluster::Part& part, Results& results) const {
  const Endpoints& endpoints = part.endpoints;
  for (const auto& [job, first_connection] : endpoints.jobs) {
    const auto index = static_cast<std::uint32_t>(results.job_names.size());
    results.job_names.push_back(job->name());
    ConnectionId id = first_connection;
    for (const Connection& connection : job->connections()) {
      const ConnectionPlan& route = endpoints.plan.connections[id];
      const bool crosses_network = route.queue_pair_count > 0;
      if (connection.medium == Connection::Medium::network) {
        results.flows.push_back(
            {.job = index,
             .source = connection.exit,
             .destination = connection.destination,
             .bytes = endpoints.connections[id].posted,
             .switch_hops = crosses_network
                                ? endpoints.plan.queue_pairs[route.first_queue_pair].switch_hops
                                : std::uint8_t{0},
             .start = endpoints.connections[id].start,
             .finish = job->will_send_more(id - first_connection) ? kNotReached
                                                                  : endpoints.finish_of(id)});
      }
      ++id;
    }
    for (std::uint32_t step = 0; step < job->steps().size(); ++step) {
      results.steps.push_back({.job = index,
                               .step = step,
                               .times = job->steps()[step],
                               .pfc_pauses = pauses_[index][step]});
    }
  }
  for (const Server& server : part.servers) server.add_to(results.totals);
}

void Recorder::add_ports(const Cluster::Part& part, Results& results) const {
  const UnitId first_unit = part.endpoints.first_unit;
  for (const Node& node : part.endpoints.network.nodes) {
    const auto unit = static_cast<std::uint32_t>(results.node_names.size());
    results.node_names.push_back(node.name);
    for (std::size_t port = 0; port < node.ports.size(); ++port) {
      const PortCounters& counters = series_.totals()[results.ports.size()];
      results.ports.push_back({.node = unit,
                               .port = static_cast<PortId>(port),
                               .peer = first_unit + node.ports[port].peer,
                               .rate = node.ports[port].rate,
                               .counters = counters});
      results.totals.drops += counters.drops;
      results.totals.pfc_pauses += counters.pauses_sent;
    }
  }
  for (const Switch& network_switch : part.switches) {
    results.totals.data_packet_hops += network_switch.dropped_packet_hops();
  }
}

}  // namespace fabricsim::sim
