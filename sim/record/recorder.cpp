#include "sim/record/recorder.h"

#include <algorithm>
#include <utility>

#include "sim/api/buffers.h"

namespace fabricsim::sim {
namespace {

// Below a dozen packet times, a bin shows single packets rather than load.
constexpr std::int64_t kNarrowestBinPs = 1'000'000;

void count_in_step(Incident incident, std::span<const StepTimes> steps,
                   std::vector<StepRecord>& counts) {
  if (incident.kind == Incident::Kind::resume) return;
  const auto next = std::ranges::upper_bound(steps, incident.at, {}, &StepTimes::start);
  if (next == steps.begin()) return;
  const Time finish = std::prev(next)->finish;
  if (finish != kNotReached && incident.at >= finish) return;
  StepRecord& step = counts[next - steps.begin() - 1];
  ++(incident.kind == Incident::Kind::pause ? step.pfc_pauses : step.switch_drops);
}

// NICs count NCCL's flags with the payload. Of a connection that is cut short, those of the
// messages that arrived are taken as their share of all.
void discount_flags(const ConnectionState& state, const FlowRecord& flow, Totals& totals) {
  if (state.flags == Bytes{}) return;
  const Bytes flags{static_cast<std::int64_t>(Int128{state.flags.count()} *
                                              state.messages_received / state.messages_posted)};
  const auto discount = [&](Bytes& total) { total -= std::min(total, flags); };
  discount(totals.sent);
  discount(totals.delivered);
  if (flow.switch_hops > 1) discount(totals.through_spines);
}

}  // namespace

Recorder::Recorder(std::span<const Subnet> subnets, Cluster& cluster, Time window,
                   const RunOptions& options)
    : subnets_{subnets},
      cluster_{cluster},
      series_{cluster.port_count(), options.series_cells,
              window * divide_up(kNarrowestBinPs, window.count())},
      meter_{options.port_kinds, window},
      queue_peaks_(cluster.port_count()),
      samples_{static_cast<std::size_t>(options.sample_rows)} {
  for (const Endpoints& part : cluster.parts()) by_step_.resize(by_step_.size() + part.jobs.size());
  FirstNumbers first;
  for (std::size_t part = 0; options.explains && part < subnets.size(); ++part) {
    explainers_.emplace_back(subnets[part], cluster, part, options.seed, first, samples_);
    first.job += subnets[part].jobs.size();
    first.port += explainers_.back().port_count();
    first.connection += subnets[part].plan.connections.size();
  }
}

Time Recorder::catch_up(Time now) {
  is_still_ = false;
  const bool reads = std::min(series_.bin_end(), meter_.window_end()) <= now;
  while (std::min(series_.bin_end(), meter_.window_end()) <= now) {
    if (series_.bin_end() <= meter_.window_end()) {
      close_bin(series_.bin_end());
    } else {
      read_ports(meter_.window_end());
      meter_.close_window(readings_, now);
    }
  }
  is_still_ = false;
  take_incidents();
  if (reads) {
    for (Explainer& explainer : explainers_) explainer.catch_up(now);
  }
  return std::min(series_.bin_end(), meter_.window_end());
}

// A reading has only the queues' peaks since the one before it.
void Recorder::read_ports(Time now) {
  cluster_.read_ports(now, readings_);
  std::span<const PortCounters> rest = readings_;
  if (!std::exchange(is_still_, true)) {
    for (Explainer& explainer : explainers_) {
      if (explainer.add_readings(now, rest)) is_still_ = false;
      rest = rest.subspan(explainer.port_count());
    }
  }
  for (std::size_t port = 0; port < readings_.size(); ++port) {
    readings_[port].peak_queue = queue_peaks_[port] =
        std::max(queue_peaks_[port], readings_[port].peak_queue);
  }
}

void Recorder::close_bin(Time now) {
  read_ports(now);
  series_.close_bin(readings_);
  std::ranges::fill(queue_peaks_, Bytes{});
}

void Recorder::take_incidents() {
  std::size_t first_job = 0;
  for (std::size_t part = 0; part < cluster_.parts().size(); ++part) {
    const std::vector<Incident> incidents = cluster_.take_incidents(part);
    for (const JobEntry& entry : cluster_.parts()[part].jobs) {
      const std::span<const StepTimes> steps = entry.job->steps();
      std::vector<StepRecord>& counts = by_step_[first_job++];
      counts.resize(steps.size());
      for (const Incident incident : incidents) count_in_step(incident, steps, counts);
    }
    if (!explainers_.empty()) explainers_[part].add_incidents(incidents);
  }
}

double Recorder::progress() const {
  double total = 0;
  for (const Endpoints& part : cluster_.parts()) {
    for (const JobEntry& entry : part.jobs) total += entry.job->total_bytes();
  }
  return total > 0 ? std::min(1.0, cluster_.bytes_arrived().real() / total) : 0;
}

Results Recorder::finish(Time stop) {
  catch_up(stop);
  close_bin(stop);
  meter_.close_window(readings_, stop);
  Results results;
  results.peaks = meter_.peaks();
  results.totals = cluster_.totals();
  for (std::size_t part = 0; part < cluster_.parts().size(); ++part) {
    add_traffic(part, results);
    add_ports(cluster_.parts()[part], results);
  }
  results.series = series_.take_series();
  if (!explainers_.empty()) results.findings = explain(stop);
  return results;
}

Findings Recorder::explain(Time stop) {
  Findings findings;
  for (std::size_t part = 0; part < subnets_.size(); ++part) {
    const std::vector<Halt> halts = find_halts(subnets_[part], cluster_.stall(part));
    explainers_[part].finish(stop, halts.empty() ? std::nullopt : std::optional{halts.front()},
                             findings);
  }
  samples_.move_to(findings);
  return findings;
}

void Recorder::add_traffic(std::size_t part, Results& results) const {
  const Endpoints& endpoints = cluster_.parts()[part];
  for (const auto& [job, first_connection, step_ends] : endpoints.jobs) {
    const auto index = static_cast<std::uint32_t>(results.job_names.size());
    results.job_names.push_back(job->name());
    ConnectionId id = first_connection;
    for (const Connection& connection : job->connections()) {
      const ConnectionPlan& route = endpoints.plan.connections[id];
      const bool crosses_network = route.queue_pair_count > 0;
      const ConnectionState& state = endpoints.connections[id];
      const bool more = job->will_send_more(id - first_connection);
      if (connection.medium == Connection::Medium::network && (more || state.messages_posted > 0)) {
        results.flows.push_back(
            {.job = index,
             .source = connection.exit,
             .destination = connection.destination,
             .bytes = state.posted,
             .switch_hops = crosses_network
                                ? endpoints.plan.queue_pairs[route.first_queue_pair].switch_hops
                                : std::uint8_t{0},
             .start = state.start,
             .finish = more ? kNotReached : cluster_.finish_of(part, id)});
        if (crosses_network) discount_flags(state, results.flows.back(), results.totals);
      }
      ++id;
    }
    for (std::uint32_t step = 0; step < job->steps().size(); ++step) {
      results.steps.push_back({.job = index,
                               .step = step,
                               .times = job->steps()[step],
                               .pfc_pauses = by_step_[index][step].pfc_pauses,
                               .switch_drops = by_step_[index][step].switch_drops});
    }
  }
}

void Recorder::add_ports(const Endpoints& part, Results& results) const {
  const UnitId first_unit = part.first_unit;
  for (const Node& node : part.network.nodes) {
    const auto unit = static_cast<std::uint32_t>(results.node_names.size());
    const bool is_server = part.network.is_server(unit - first_unit);
    results.node_names.push_back(node.name);
    for (std::size_t port = 0; port < node.ports.size(); ++port) {
      const PortCounters& counters = series_.totals()[results.ports.size()];
      results.ports.push_back(
          {.node = unit,
           .port = static_cast<PortId>(port),
           .peer = first_unit + node.ports[port].peer,
           .rate = node.ports[port].rate,
           .headroom = is_server ? Bytes{} : port_headroom(part.config, node.ports[port]),
           .counters = counters});
      results.totals.drops += counters.drops;
      results.totals.ecn_marks += counters.ecn_marks;
      results.totals.pfc_pauses += counters.pauses_sent;
    }
  }
}

}  // namespace fabricsim::sim
