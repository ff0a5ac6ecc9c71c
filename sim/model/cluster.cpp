#include "sim/model/cluster.h"

#include <algorithm>
#include <numeric>

namespace fabricsim::sim {
namespace {

// The order in which a node takes simultaneous arrivals is drawn from the seed, so that low port
// numbers win nothing.
struct PortOrder {
  std::vector<PortId> port_at;
  std::vector<Inlet> inlet_of;

  PortOrder(std::size_t ports, RandomStream random) : port_at(ports), inlet_of(ports) {
    std::iota(port_at.begin(), port_at.end(), PortId{0});
    random.shuffle(port_at);
    for (std::size_t place = 0; place < ports; ++place) {
      inlet_of[port_at[place]] = static_cast<Inlet>(2 * place);
    }
  }
};

// A switch's pipeline is taken as a delay before its buffer.
Time packet_delay(const Subnet& subnet, const Link& link) {
  return subnet.network.is_server(link.peer) ? link.latency
                                             : link.latency + subnet.config.switches.latency;
}

}  // namespace

std::vector<NodeSetup> Cluster::add_part(const Subnet& subnet, std::uint64_t seed) {
  const Network& network = subnet.network;
  const auto first_unit = static_cast<UnitId>(lookahead_.units);
  parts_.emplace_back(subnet, first_unit);
  lookahead_.units += network.nodes.size();
  add_lookahead(subnet, first_unit);

  std::vector<PortOrder> orders;
  orders.reserve(network.nodes.size());
  for (NodeId node = 0; node < network.nodes.size(); ++node) {
    orders.emplace_back(network.nodes[node].ports.size(),
                        RandomStream{seed, Purpose::port_order, {node}});
  }
  const auto wire = [&](const Link& link) {
    return Wire{
        .clock = ByteClock{link.rate},
        .packet_delay = packet_delay(subnet, link),
        .peer = first_unit + link.peer,
        .inlet = orders[link.peer].inlet_of[link.peer_port],
        .framing_bytes = static_cast<std::uint16_t>(subnet.config.transport.framing.count())};
  };
  std::vector<NodeSetup> setups;
  for (NodeId id = 0; id < network.nodes.size(); ++id) {
    std::vector<Wire> wires;
    std::ranges::transform(network.nodes[id].ports, std::back_inserter(wires), wire);
    port_count_ += wires.size();
    setups.push_back({subnet, id, first_unit + id, seed, std::move(wires), orders[id].port_at});
  }
  return setups;
}

void Cluster::add_lookahead(const Subnet& subnet, UnitId first_unit) {
  const Network& network = subnet.network;
  const ModelConfig& config = subnet.config;
  const Time response = config.switches.pfc.response_time;
  const Bytes largest = config.transport.largest_frame() + config.transport.framing;
  for (NodeId id = 0; id < network.nodes.size(); ++id) {
    const std::vector<Link>& ports = network.nodes[id].ports;
    lookahead_.most_inlets = std::max(lookahead_.most_inlets, 2 * ports.size());
    for (const Link& link : ports) {
      if (link.peer < id) continue;
      // A PFC frame skips the pipeline, and so does a packet on its way to a server.
      const Time least_extra =
          network.is_server(id) ? Time{} : std::min(config.switches.latency, response);
      const Time most_extra =
          std::max(config.switches.latency, response) + transmit_time(largest, link.rate);
      lookahead_.couplings.push_back({.first = first_unit + id,
                                      .second = first_unit + link.peer,
                                      .least = link.latency + least_extra,
                                      .most = link.latency + most_extra});
    }
  }
  for (const Job* job : subnet.jobs) {
    lookahead_.control_latency = std::min(lookahead_.control_latency, job->signal_latency());
  }
  for (const ConnectionPlan& route : subnet.plan.connections) {
    const NodeId source = network.nics[route.source].server;
    const NodeId relay = network.nics[route.relay].server;
    if (source == relay) continue;
    const Time latency = config.scale_up.latency;
    lookahead_.couplings.push_back({.first = first_unit + source,
                                    .second = first_unit + relay,
                                    .least = latency,
                                    .most = Time{}});
  }
}

Time Cluster::finish_of(std::size_t part, ConnectionId connection) const {
  const ConnectionState& state = parts_[part].connections[connection];
  if (state.messages_posted == 0 || state.messages_received < state.messages_posted) {
    return kNotReached;
  }
  const ConnectionPlan& route = parts_[part].plan.connections[connection];
  Time finish = state.last_received;
  for (std::uint32_t i = 0; i < route.queue_pair_count; ++i) {
    const Time last_ack = queue_pair_finish(part, route.first_queue_pair + i);
    if (last_ack == kNotReached) return kNotReached;
    finish = std::max(finish, last_ack);
  }
  return finish;
}

std::unique_ptr<Cluster> make_cluster(std::span<const Subnet> subnets, std::uint64_t seed) {
  return std::ranges::all_of(subnets, &Subnet::is_plain) ? make_plain_cluster(subnets, seed)
                                                         : make_full_cluster(subnets, seed);
}

}  // namespace fabricsim::sim
