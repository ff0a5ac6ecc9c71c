// A fabric's wiring, whether it was built from a design or read from a file.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sim/api/network.h"

namespace fabricsim::topology {

using sim::NicId;
using sim::NodeId;
using sim::PortId;

inline constexpr std::int64_t kMaxNicLinks = 1 << 20;
inline constexpr std::int64_t kMaxCables = 1 << 22;

// Tiers count up from the servers. A wiring file may have more.
inline constexpr int kServerTier = 0;
inline constexpr int kLeafTier = 1;
inline constexpr int kSpineTier = 2;
inline constexpr int kSuperSpineTier = 3;

struct LinkSpec {
  Rate rate;
  Time latency;
};

// The properties of a server or a switch, other than its links.
struct Device {
  int tier = kServerTier;
  int plane = 0;                     // Switches only.
  std::uint32_t domain = 0;          // Servers with the same number share a scale-up network.
  bool is_storage = false;           // True for a storage server, on which no job is placed.
  bool is_aggregation_node = false;  // True for the part of a switch that reduces (SHARP).
  std::optional<int> radix;          // A switch's number of ports, cabled or not, if known.
  // The names that a wiring file gave the cabled ports. Empty where they are just numbered.
  std::vector<std::string> port_labels;
  // The share of packets that a port's cable loses, where a wiring file gives one.
  std::map<PortId, double> port_losses;

  [[nodiscard]] bool has_gpus() const {
    return tier == kServerTier && !is_storage && !is_aggregation_node;
  }
};

struct Fabric {
  static constexpr int kNoRail = -1;

  // The nodes, links and NICs, but no routes, which RouteMap computes. Compute servers come before
  // storage servers, then aggregation nodes, and a server's NICs are numbered consecutively.
  sim::Network network;
  std::vector<Device> devices;  // By NodeId.
  // The rail of each NIC, by NicId. It is kNoRail unless NICs of the same position share leaves.
  std::vector<int> rail_of;

  // Servers must be added before switches.
  NodeId add_server(std::string name, Device device);
  NodeId add_switch(std::string name, Device device);
  // Gives the server a NIC with one link to each of `leaves`.
  NicId add_nic(NodeId server, int rail, std::span<const std::pair<NodeId, LinkSpec>> leaves);
  // Adds a cable between the next free ports of the two nodes.
  void connect(NodeId first, NodeId second, LinkSpec link);

  [[nodiscard]] const sim::Node& node(NodeId id) const { return network.nodes[id]; }
  [[nodiscard]] NodeId node_count() const { return static_cast<NodeId>(network.nodes.size()); }
  [[nodiscard]] int tier(NodeId id) const { return devices[id].tier; }
  // Returns all nodes, lower tiers first.
  [[nodiscard]] std::vector<NodeId> bottom_up() const;
  [[nodiscard]] std::span<const sim::Link> links_of(NicId nic) const;
  [[nodiscard]] Rate rate_of(NicId nic) const;  // Sums the NIC's links in all planes.
  // Returns a NIC's rail, or its position in the server if it has none.
  [[nodiscard]] int position_of(NicId nic) const;
  [[nodiscard]] sim::Endpoint port_of(NicId nic, std::size_t index) const {
    return {network.nics[nic].server, static_cast<PortId>(network.nics[nic].first_port + index)};
  }
  [[nodiscard]] std::string port_label(NodeId id, PortId port) const;
  [[nodiscard]] std::string describe(NicId nic) const { return network.describe(nic); }
};

}  // namespace fabricsim::topology
