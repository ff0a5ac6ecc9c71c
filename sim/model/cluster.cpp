#include "sim/model/cluster.h"

#include <numeric>

#include "sim/headroom.h"
#include "sim/random.h"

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

Cluster::Cluster(std::span<const Subnet> subnets, std::uint64_t seed) {
  for (const Subnet& subnet : subnets) add(subnet, seed);
  lookahead_.units = units_.size();
}

void Cluster::add(const Subnet& subnet, std::uint64_t seed) {
  const Network& network = subnet.network;
  const ModelConfig& config = subnet.config;
  const auto first_unit = static_cast<UnitId>(units_.size());
  Part& part =
      parts_.emplace_back(Part{.endpoints = {network, config, subnet.plan, subnet.jobs, first_unit},
                               .servers = {},
                               .switches = {}});

  std::vector<PortOrder> orders;
  orders.reserve(network.nodes.size());
  for (NodeId node = 0; node < network.nodes.size(); ++node) {
    orders.emplace_back(network.nodes[node].ports.size(),
                        RandomStream{seed, Purpose::port_order, {node}});
  }
  const auto wire = [&](const Link& link) {
    return Wire{.clock = ByteClock{link.rate},
                .packet_delay = packet_delay(subnet, link),
                .peer = first_unit + link.peer,
                .inlet = orders[link.peer].inlet_of[link.peer_port],
                .framing_bytes = static_cast<std::uint16_t>(config.transport.framing.count())};
  };

  for (NodeId id = 0; id < network.nodes.size(); ++id) {
    const Node& node = network.nodes[id];
    port_count_ += node.ports.size();
    if (network.is_server(id)) {
      std::vector<Wire> wires;
      std::ranges::transform(node.ports, std::back_inserter(wires), wire);
      part.servers.emplace_back(part.endpoints, id, wires, orders[id].port_at);
      continue;
    }
    std::vector<Switch::PortSetup> ports;
    ports.reserve(node.ports.size());
    for (const Link& link : node.ports) {
      ports.push_back({.wire = wire(link),
                       .pfc_delay = link.latency + config.switches.pfc.response_time,
                       .headroom = port_headroom(config, link)});
    }
    const Router router{network.routes, network.switch_id(id), subnet.plan.pinned_paths,
                        RandomStream{seed, Purpose::hash_salt, {id}}.next()};
    part.switches.emplace_back(config, router,
                               config.switches.buffer - switch_headroom(config, node), ports,
                               orders[id].port_at);
  }
  for (Server& server : part.servers) units_.push_back({.server = &server});
  for (Switch& network_switch : part.switches)
    units_.push_back({.network_switch = &network_switch});
  add_lookahead(subnet, first_unit);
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
    lookahead_.message_latency = std::min(lookahead_.message_latency, job->signal_latency());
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

void Cluster::read_ports(Time now, std::vector<PortCounters>& counters) {
  counters.clear();
  for (UnitId id = 0; id < units_.size(); ++id) {
    with_unit(id, [&](auto& unit) {
      for (std::size_t port = 0; port < unit.port_count(); ++port) {
        counters.push_back(unit.read_port(static_cast<PortId>(port), now));
      }
    });
  }
}

}  // namespace fabricsim::sim
