// A network's ports in one list, and the cuts that they belong to.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/api/network.h"

namespace fabricsim::sim {

// A port's place in the list of each node's ports in turn.
using PortIndex = std::uint32_t;

// The links among which even balancing could spread traffic, in one direction: those of a NIC, a
// leaf's uplinks, or a pod's.
struct Cut {
  std::vector<PortIndex> ports;
  double bits_per_second = 0;
  double ratio = 1;          // The capacity of the links from the tier below, over that of the cut.
  double ratio_to_nics = 1;  // The capacity of all NICs beneath the cut, over that of the cut.
};

class Layout {
 public:
  enum class Role : std::uint8_t { from_nic, to_nic, up, down };

  // `network` must outlive it.
  explicit Layout(const Network& network);

  [[nodiscard]] std::size_t port_count() const { return node_of_.size(); }
  [[nodiscard]] PortIndex index_of(Endpoint end) const { return first_port_[end.node] + end.port; }
  [[nodiscard]] Endpoint end_of(PortIndex port) const {
    return {node_of_[port], static_cast<PortId>(port - first_port_[node_of_[port]])};
  }
  [[nodiscard]] const Link& link_of(PortIndex port) const { return network_.link_at(end_of(port)); }
  [[nodiscard]] PortIndex opposite(PortIndex port) const {
    return index_of({link_of(port).peer, link_of(port).peer_port});
  }
  [[nodiscard]] int tier_of(PortIndex port) const { return tiers_[node_of_[port]]; }
  [[nodiscard]] Role role_of(PortIndex port) const;
  [[nodiscard]] bool joins_switches(PortIndex port) const { return role_of(port) >= Role::up; }

  [[nodiscard]] std::span<const Cut> cuts() const { return cuts_; }
  [[nodiscard]] const Cut& cut_of(PortIndex port) const { return cuts_[cut_of_[port]]; }
  [[nodiscard]] const Cut& out_of(NicId nic) const { return cuts_[2 * std::size_t{nic}]; }
  [[nodiscard]] const Cut& into(NicId nic) const { return cuts_[(2 * std::size_t{nic}) + 1]; }
  // Returns the NIC at either end of the port's link, which must not join two switches.
  [[nodiscard]] NicId nic_at(PortIndex port) const { return cut_of_[port] / 2; }

  // These return texts such as "leaf3 uplink 7 (to spine7)" and "the 16 uplinks of leaf3".
  [[nodiscard]] std::string name_port(PortIndex port) const;
  [[nodiscard]] std::string name_cut(PortIndex member) const;

 private:
  struct TierPorts {
    std::vector<PortIndex> downward;  // The downward ports of a tier's switches, and of all below.
    std::vector<PortIndex> onward;    // The tier's other ports.
  };

  void find_tiers();
  void add_to_cut(std::uint32_t cut, PortIndex port);
  [[nodiscard]] TierPorts ports_up_to(int tier) const;
  void find_cuts_above(int tier);

  const Network& network_;
  std::vector<PortIndex> first_port_;  // This list and the next are by node.
  std::vector<int> tiers_;
  std::vector<NodeId> node_of_;  // This list and the next are by port.
  std::vector<std::uint32_t> cut_of_;
  std::vector<Cut> cuts_;  // The two cuts of each NIC come first.
};

}  // namespace fabricsim::sim
