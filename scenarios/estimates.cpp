#include "scenarios/estimates.h"

#include <algorithm>

namespace fabricsim::scenarios {
namespace {

// Round figures from the machine of docs/performance.md. Memory is in bytes.
constexpr double kMessagesPerSecond = 1e6;
constexpr double kConnectionsPerSecond = 150e3;
constexpr double kLeastMemory = 20e6;
constexpr double kMemoryPerSeriesCell = 24;
constexpr double kMemoryPerConnection = 350;

struct ModelCosts {
  double hops_per_second;
  double memory_per_port;
  double memory_per_queue_pair;
  double memory_per_packet;  // On a wire: its place in each inbox of a ring.
};
constexpr ModelCosts kPlainCosts{12e6, 600, 170, 80};
constexpr ModelCosts kFullCosts{6e6, 1200, 800, 160};

// By all queue pairs together.
double links_crossed(const sim::TrafficPlan& plan) {
  double links = 0;
  for (const sim::QueuePairPlan& pair : plan.queue_pairs) links += pair.switch_hops + 1;
  return links;
}

double memory_for(const sim::Subnet& subnet, double hops_per_step, const ModelCosts& costs) {
  double ports = 0;
  double packets_on_wires = 0;
  for (const sim::Node& node : subnet.network.nodes) {
    for (const sim::Link& link : node.ports) {
      ++ports;
      // Flow control may keep a long link from filling.
      packets_on_wires += bytes_in(std::min(link.latency, 1_us), link.rate).real() /
                          subnet.config.transport.largest_frame().real();
    }
  }
  // Paths that are drawn at random leave about a third of as many links idle.
  const double busy_share = std::min(1.0, links_crossed(subnet.plan) / ports) * 2 / 3;
  return (ports * costs.memory_per_port) +
         (std::min(packets_on_wires * busy_share, hops_per_step / 4) * costs.memory_per_packet) +
         (static_cast<double>(subnet.plan.connections.size()) * kMemoryPerConnection) +
         (static_cast<double>(subnet.plan.queue_pairs.size()) * costs.memory_per_queue_pair);
}

}  // namespace

Estimates estimate(const Scenario& scenario, std::span<const sim::Subnet> subnets,
                   std::span<const Workload> workloads) {
  const ModelCosts& costs =
      std::ranges::all_of(subnets, &sim::Subnet::is_plain) ? kPlainCosts : kFullCosts;
  Estimates sum{.least_memory_bytes = kLeastMemory};
  for (std::size_t i = 0; i < subnets.size(); ++i) {
    traffic::Volume whole = workloads[i].flows ? workloads[i].flows->volume() : traffic::Volume{};
    traffic::Volume step = whole;
    for (const PlacedJob& job : workloads[i].jobs) {
      const traffic::Volume& volume = job.program ? job.program->volume() : job.flows->volume();
      whole.add(volume, static_cast<double>(scenario.jobs[job.position].pace.steps));
      step.add(volume, 1);
    }
    const sim::TrafficPlan& plan = subnets[i].plan;
    const double mean_links = links_crossed(plan) / static_cast<double>(std::max<std::size_t>(
                                                        1, plan.queue_pairs.size()));
    const auto hops_in = [&](const traffic::Volume& volume) {
      return volume.through_nics / subnets[i].config.transport.mtu.real() * mean_links;
    };
    sum.data_packet_hops += hops_in(whole);
    sum.least_memory_bytes += memory_for(subnets[i], hops_in(step), costs);
    sum.cpu_seconds += (hops_in(whole) / costs.hops_per_second) +
                       (whole.messages / kMessagesPerSecond) +
                       (static_cast<double>(plan.connections.size()) / kConnectionsPerSecond);
  }
  sum.memory_bytes = sum.least_memory_bytes +
                     (static_cast<double>(scenario.run.series_cells) * kMemoryPerSeriesCell);
  return sum;
}

}  // namespace fabricsim::scenarios
