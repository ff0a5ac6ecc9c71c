#include "sim/record/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <numeric>
#include <ranges>
#include <tuple>

#include "sim/api/results.h"

namespace fabricsim::sim {

Layout::Layout(const Network& network) : network_{network} {
  for (NodeId node = 0; node < network.nodes.size(); ++node) {
    first_port_.push_back(static_cast<PortIndex>(node_of_.size()));
    node_of_.insert(node_of_.end(), network.nodes[node].ports.size(), node);
  }
  cut_of_.resize(node_of_.size());
  cuts_.resize(2 * network.nics.size());
  for (NicId id = 0; id < network.nics.size(); ++id) {
    const Nic& nic = network.nics[id];
    for (PortId plane = 0; plane < nic.port_count; ++plane) {
      const PortIndex port = index_of({nic.server, nic.first_port}) + plane;
      add_to_cut(2 * id, port);
      add_to_cut((2 * id) + 1, opposite(port));
    }
  }
  find_tiers();
  for (int tier = 0; tier <= std::ranges::max(tiers_); ++tier) find_cuts_above(tier);
}

// A node's tier is its distance from the nearest server.
void Layout::find_tiers() {
  tiers_.assign(network_.nodes.size(), 0);
  std::vector<NodeId> reached(network_.server_count - network_.aggregation_nodes);
  std::iota(reached.begin(), reached.end(), NodeId{0});
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const NodeId node = reached[next];
    for (const Link& link : network_.nodes[node].ports) {
      if (network_.is_server(link.peer) || tiers_[link.peer] > 0) continue;
      tiers_[link.peer] = tiers_[node] + 1;
      reached.push_back(link.peer);
    }
  }
}

void Layout::add_to_cut(std::uint32_t cut, PortIndex port) {
  cut_of_[port] = cut;
  cuts_[cut].ports.push_back(port);
  cuts_[cut].bits_per_second += link_of(port).rate.real();
}

Layout::TierPorts Layout::ports_up_to(int tier) const {
  TierPorts ports;
  for (PortIndex port = index_of({network_.server_count - 1, 0}); port < port_count(); ++port) {
    if (network_.is_server(node_of_[port]) || tier_of(port) > tier ||
        network_.is_aggregation_node(link_of(port).peer)) {
      continue;
    }
    if (tiers_[link_of(port).peer] < tier_of(port)) {
      ports.downward.push_back(port);
    } else if (tier_of(port) == tier) {
      ports.onward.push_back(port);
    }
  }
  return ports;
}

// The switches that are joined through lower tiers form islands: leaves, then pods.
void Layout::find_cuts_above(int tier) {
  const std::size_t nodes = network_.nodes.size();
  const auto [downward, onward] = ports_up_to(tier);
  boost::disjoint_sets_with_storage<> islands{nodes};
  for (const PortIndex port : downward) {
    if (joins_switches(port)) islands.union_set(node_of_[port], link_of(port).peer);
  }
  std::vector<double> from_below(nodes);
  std::vector<double> from_nics(nodes);
  for (const PortIndex port : downward) {
    const std::size_t island = islands.find_set(node_of_[port]);
    if (tier_of(port) == tier) from_below[island] += link_of(port).rate.real();
    if (tier_of(port) == 1) from_nics[island] += link_of(port).rate.real();
  }
  // Links within a tier stand in only for those between the same two switches.
  std::map<std::tuple<std::size_t, NodeId, NodeId>, std::uint32_t> known;
  for (const PortIndex port : onward) {
    const NodeId node = node_of_[port];
    const NodeId peer = link_of(port).peer;
    const bool climbs = tiers_[peer] > tier;
    const auto [entry, is_new] = known.try_emplace(
        {islands.find_set(node), climbs ? 0 : node, climbs ? 0 : peer}, cuts_.size());
    if (is_new) cuts_.resize(cuts_.size() + 2);
    add_to_cut(entry->second, port);
    if (climbs) add_to_cut(entry->second + 1, opposite(port));
  }
  for (const auto& [key, id] : known) {
    Cut& out = cuts_[id];
    out.ratio = cuts_[id + 1].ratio = from_below[std::get<0>(key)] / out.bits_per_second;
    out.ratio_to_nics = cuts_[id + 1].ratio_to_nics =
        from_nics[std::get<0>(key)] / out.bits_per_second;
  }
}

Layout::Role Layout::role_of(PortIndex port) const {
  const NodeId peer = link_of(port).peer;
  if (network_.is_server(node_of_[port])) return Role::from_nic;
  if (network_.is_server(peer)) return Role::to_nic;
  return tiers_[peer] > tier_of(port) ? Role::up : Role::down;
}

std::string Layout::name_port(PortIndex port) const {
  const auto [node, number] = end_of(port);
  PortName name{.node = network_.nodes[node].name,
                .peer = network_.nodes[link_of(port).peer].name,
                .port = number,
                .is_on_server = role_of(port) == Role::from_nic};
  if (!joins_switches(port)) name.nic = nic_at(port);
  if (role_of(port) == Role::up) {
    name.uplink =
        std::ranges::count_if(std::views::iota(port - number, port),
                              [&](PortIndex other) { return role_of(other) == Role::up; });
  }
  return name.text();
}

std::string Layout::name_cut(PortIndex member) const {
  const std::vector<PortIndex>& ports = cut_of(member).ports;
  if (ports.size() == 1 || !joins_switches(member)) return name_port(member);
  const bool climbs = role_of(member) == Role::up;
  const auto lower_end = [&](PortIndex port) {
    return climbs ? node_of_[port] : link_of(port).peer;
  };
  std::string name = network_.nodes[lower_end(ports.front())].name;
  if (lower_end(ports.front()) != lower_end(ports.back())) {
    name = fmt::format("the pod of {} to {}", name, network_.nodes[lower_end(ports.back())].name);
  }
  return fmt::format("the {} {} {}", ports.size(), climbs ? "uplinks of" : "links down to", name);
}

}  // namespace fabricsim::sim
