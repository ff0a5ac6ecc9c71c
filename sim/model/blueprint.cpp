#include "sim/model/blueprint.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include "sim/base/random.h"

namespace fabricsim::sim {
namespace {

Blueprint::NodeEntry draw_port_order(std::size_t ports, RandomStream random) {
  Blueprint::NodeEntry entry{.port_at = std::vector<PortId>(ports),
                             .inlet_of = std::vector<Inlet>(ports)};
  std::iota(entry.port_at.begin(), entry.port_at.end(), PortId{0});
  random.shuffle(entry.port_at);
  for (std::size_t place = 0; place < ports; ++place) {
    entry.inlet_of[entry.port_at[place]] = static_cast<Inlet>(2 * place);
  }
  return entry;
}

}  // namespace

Blueprint::Blueprint(const Subnet& network_plan, const RunOptions& options, const WarmState* start)
    : subnet{network_plan},
      seed{options.seed},
      seed_of_chance{options.variation == 0 ? seed : fold(seed, options.variation)},
      traces{options.explains},
      warm_state{start} {
  const Network& network = subnet.network;
  nodes.reserve(network.nodes.size());
  for (NodeId node = 0; node < network.nodes.size(); ++node) {
    nodes.push_back(draw_port_order(network.nodes[node].ports.size(),
                                    RandomStream{seed, Purpose::port_order, {node}}));
  }
  for (GpuId gpu = 0; gpu < network.nics.size() * network.gpus_per_nic; ++gpu) {
    gpu_slots.push_back(nodes[server_of(gpu)].gpus++);
  }

  connections.reserve(subnet.plan.connections.size());
  for (std::uint32_t job = 0; job < subnet.jobs.size(); ++job) {
    first_connections.push_back(static_cast<ConnectionId>(connections.size()));
    for (const Connection& connection : subnet.jobs[job]->connections()) {
      const ConnectionPlan& route = subnet.plan.connections[connections.size()];
      connections.push_back({.job = job,
                             .source = nodes[server_of(route.source)].sources++,
                             .relay = nodes[server_of(route.relay)].relays++,
                             .destination = nodes[server_of(route.destination)].destinations++,
                             .medium = connection.medium,
                             .reports_acknowledged = connection.reports_acknowledged});
    }
  }
  sender_slots.reserve(subnet.plan.queue_pairs.size());
  receiver_slots.reserve(subnet.plan.queue_pairs.size());
  for (const QueuePairPlan& pair : subnet.plan.queue_pairs) {
    sender_slots.push_back(nodes[pair.sender.node].senders++);
    receiver_slots.push_back(nodes[pair.receiver.node].receivers++);
  }
}

Wire Blueprint::wire_from(Endpoint port) const {
  const Link& link = subnet.network.link_at(port);
  // A switch's pipeline is modelled as a delay before its buffer.
  const Time pipeline =
      subnet.network.is_server(link.peer) ? Time{} : subnet.config.switches.latency;
  return {.clock = ByteClock{link.rate},
          .packet_delay = link.latency + pipeline,
          .peer = link.peer,
          .inlet = nodes[link.peer].inlet_of[link.peer_port],
          .framing_bytes = static_cast<std::uint16_t>(subnet.config.transport.framing.count())};
}

Lookahead lookahead_of(const Subnet& subnet) {
  const Network& network = subnet.network;
  const ModelConfig& config = subnet.config;
  const Time response = config.switches.pfc.response_time;
  const Bytes largest = config.transport.largest_frame() + config.transport.framing;
  Lookahead lookahead{.units = network.nodes.size(), .couplings = {}};
  for (NodeId id = 0; id < network.nodes.size(); ++id) {
    const std::vector<Link>& ports = network.nodes[id].ports;
    lookahead.most_inlets = std::max(lookahead.most_inlets, 2 * ports.size());
    for (const Link& link : ports) {
      if (link.peer < id) continue;
      // A PFC frame skips the pipeline, and so does a packet on its way to a server.
      const Time least_extra =
          network.is_server(id) ? Time{} : std::min(config.switches.latency, response);
      const Time most_extra =
          std::max(config.switches.latency, response) + transmit_time(largest, link.rate);
      lookahead.couplings.push_back({.first = id,
                                     .second = link.peer,
                                     .least = link.latency + least_extra,
                                     .most = link.latency + most_extra});
    }
  }
  for (const auto& job : subnet.jobs) {
    lookahead.control_latency = std::min(lookahead.control_latency, job->signal_latency());
  }
  for (const ConnectionPlan& route : subnet.plan.connections) {
    const NodeId source = network.server_of(route.source);
    const NodeId relay = network.server_of(route.relay);
    if (source == relay) continue;
    lookahead.couplings.push_back(
        {.first = source, .second = relay, .least = config.scale_up.latency, .most = Time{}});
  }
  return lookahead;
}

}  // namespace fabricsim::sim
