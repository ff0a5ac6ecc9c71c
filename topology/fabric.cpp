#include "topology/fabric.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace fabricsim::topology {

NodeId Fabric::add_server(std::string name, Device device) {
  assert(network.server_count == network.nodes.size());
  ++network.server_count;
  return add_switch(std::move(name), std::move(device));
}

NodeId Fabric::add_switch(std::string name, Device device) {
  network.nodes.push_back({.name = std::move(name), .ports = {}});
  devices.push_back(std::move(device));
  return node_count() - 1;
}

NicId Fabric::add_nic(NodeId server, int rail,
                      std::span<const std::pair<NodeId, LinkSpec>> leaves) {
  network.nics.push_back({.server = server,
                          .first_port = static_cast<PortId>(node(server).ports.size()),
                          .port_count = static_cast<PortId>(leaves.size())});
  rail_of.push_back(rail);
  for (const auto& [leaf, link] : leaves) connect(server, leaf, link);
  return static_cast<NicId>(network.nics.size() - 1);
}

void Fabric::connect(NodeId first, NodeId second, LinkSpec link) {
  assert(first != second);
  const auto first_port = static_cast<PortId>(node(first).ports.size());
  const auto second_port = static_cast<PortId>(node(second).ports.size());
  network.nodes[first].ports.push_back({second, second_port, link.rate, link.latency});
  network.nodes[second].ports.push_back({first, first_port, link.rate, link.latency});
}

std::vector<NodeId> Fabric::bottom_up() const {
  std::vector<NodeId> order(node_count());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](NodeId id) { return tier(id); });
  return order;
}

std::span<const sim::Link> Fabric::links_of(NicId nic) const {
  const auto& [server, first_port, port_count] = network.nics[nic];
  return std::span{node(server).ports}.subspan(first_port, port_count);
}

Rate Fabric::rate_of(NicId nic) const {
  Rate rate;
  for (const sim::Link& link : links_of(nic)) rate += link.rate;
  return rate;
}

int Fabric::position_of(NicId nic) const {
  if (rail_of[nic] != kNoRail) return rail_of[nic];
  const auto first =
      std::ranges::lower_bound(network.nics, network.nics[nic].server, {}, &sim::Nic::server);
  return static_cast<int>(nic - (first - network.nics.begin()));
}

std::string Fabric::port_label(NodeId id, PortId port) const {
  const std::vector<std::string>& labels = devices[id].port_labels;
  return labels.empty() ? std::to_string(port) : labels[port];
}

}  // namespace fabricsim::topology
