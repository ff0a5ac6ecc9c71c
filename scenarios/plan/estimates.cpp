#include "scenarios/plan/estimates.h"

#include <algorithm>

namespace fabricsim::scenarios {
namespace {

// Round figures from the machine of docs/internals/performance.md. Memory is in bytes.
constexpr double kStartSeconds = 0.005;
constexpr double kMessagesPerSecond = 1e6;
constexpr double kConnectionsPerSecond = 200e3;
constexpr double kPortsPerSecond = 400e3;
// Below this latency, the engine runs the two ends of a link from one heap, which is slower.
constexpr Time kShortLink = 100_ns;
constexpr double kShortLinkFactor = 3;
// `warmup: auto` takes at least 2, and dozens for a scheme that recovers slowly.
constexpr std::int64_t kUsualWarmUpSteps = 6;

constexpr double kLeastMemory = 20e6;
constexpr double kMemoryPerSeriesCell = 24;
constexpr double kMemoryPerConnection = 350;
constexpr double kMemoryPerBusyConnection = 400;  // On top of that, for its messages under way.

// The costs of recording causes, and of writing them.
constexpr double kFileSeconds = 0.02;
constexpr double kCausesTimeFactor = 1.15;
constexpr double kLeastMemoryForCauses = 12e6;
constexpr double kCausesMemoryPerPort = 500;
constexpr double kCausesMemoryPerConnection = 300;
constexpr double kCausesMemoryPerMessage = 100;
constexpr double kMostMessagesTraced = 500e3;

struct ModelCosts {
  double hops_per_second;
  double memory_per_port;
  double memory_per_queue_pair;
  double memory_per_packet;  // A packet on a wire has a place in each inbox of a ring.
};
constexpr ModelCosts kPlainCosts{15e6, 600, 170, 80};
constexpr ModelCosts kFullCosts{7e6, 1200, 800, 160};

// Returns the links that all queue pairs together cross.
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

struct Wiring {
  double ports = 0;
  bool has_short_links = false;
};

Wiring wiring_of(const sim::Network& network) {
  Wiring wiring;
  for (const sim::Node& node : network.nodes) {
    wiring.ports += static_cast<double>(node.ports.size());
    for (const sim::Link& link : node.ports) wiring.has_short_links |= link.latency < kShortLink;
  }
  return wiring;
}

// One network's traffic.
struct Volumes {
  traffic::Volume step;       // One step of each job, and all flows.
  traffic::Volume measured;   // All steps of the run.
  traffic::Volume simulated;  // With warm-up steps and runs alone, and without reused steps.
};

Volumes volumes_of(const Plan& plan, std::size_t network, const Extras& extras) {
  const sim::Subnet& subnet = plan.subnets[network];
  const traffic::Volume flows =
      plan.flows[network].job ? plan.flows[network].job->volume() : traffic::Volume{};
  Volumes volumes{.step = flows, .measured = flows, .simulated = flows};
  const double runs = extras.runs_jobs_alone && subnet.jobs.size() > 1 ? 2 : 1;
  for (const PlacedJob& job :
       std::ranges::equal_range(plan.jobs, network, {}, &PlacedJob::network)) {
    const JobSpec& spec = plan.spec_of(job);
    const traffic::Volume& volume = job.volume();
    const auto steps = static_cast<double>(job.program ? job.program->pace().steps : 1);
    const bool warms_up = job.program && subnet.config.controls_congestion();
    const auto warm_up =
        static_cast<double>(warms_up ? spec.warmup.value_or(kUsualWarmUpSteps) : 0);
    volumes.step.add(volume, 1);
    volumes.measured.add(volume, steps);
    volumes.simulated.add(volume, runs * (warm_up + (steps * extras.share_of_steps_simulated)));
  }
  return volumes;
}

}  // namespace

EngineCosts::EngineCosts(const sim::Subnet& subnet) {
  const Wiring wiring = wiring_of(subnet.network);
  const double factor = wiring.has_short_links ? kShortLinkFactor : 1;
  fabric_ = wiring.ports / kPortsPerSecond;
  per_hop_ = factor / (subnet.is_plain() ? kPlainCosts : kFullCosts).hops_per_second;
  per_message_ = factor / kMessagesPerSecond;
}

Estimates estimate(const Plan& plan, const Extras& extras) {
  const std::span subnets{plan.subnets};
  Estimates sum{.cpu_seconds = kStartSeconds, .least_memory_bytes = kLeastMemory};
  double busy_memory = static_cast<double>(plan.scenario->run.series_cells) * kMemoryPerSeriesCell;
  double causes_memory = kLeastMemoryForCauses;
  for (std::size_t i = 0; i < subnets.size(); ++i) {
    const auto [step, measured, simulated] = volumes_of(plan, i, extras);
    const ModelCosts& costs = subnets[i].is_plain() ? kPlainCosts : kFullCosts;
    const Wiring wiring = wiring_of(subnets[i].network);
    const sim::TrafficPlan& routes = subnets[i].plan;
    const auto connections = static_cast<double>(routes.connections.size());
    const double mean_links = links_crossed(routes) / static_cast<double>(std::max<std::size_t>(
                                                          1, routes.queue_pairs.size()));
    const auto hops_in = [&](const traffic::Volume& volume) {
      return volume.through_nics / subnets[i].config.transport.mtu.real() * mean_links;
    };
    sum.data_packet_hops += hops_in(measured);
    const EngineCosts engine{subnets[i]};
    sum.cpu_seconds += engine.of_traffic(hops_in(simulated), simulated.messages) +
                       engine.of_fabric() + (connections / kConnectionsPerSecond);
    sum.least_memory_bytes += memory_for(subnets[i], hops_in(step), costs);
    busy_memory += connections * kMemoryPerBusyConnection;
    causes_memory += (wiring.ports * kCausesMemoryPerPort) +
                     (connections * kCausesMemoryPerConnection) +
                     (std::min(step.messages, kMostMessagesTraced) * kCausesMemoryPerMessage);
  }
  sum.memory_bytes = sum.least_memory_bytes + busy_memory;
  if (extras.records_causes) {
    sum.cpu_seconds = (sum.cpu_seconds * kCausesTimeFactor) + kFileSeconds;
    sum.memory_bytes += causes_memory;
  }
  return sum;
}

}  // namespace fabricsim::scenarios
