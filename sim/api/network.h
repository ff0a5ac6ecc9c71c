// A network as the simulator runs it: nodes, ports and routes. `topology/` produces it.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "sim/base/units.h"

namespace fabricsim::sim {

using NodeId = std::uint32_t;    // Servers come first, so a server's number is its NodeId.
using SwitchId = std::uint16_t;  // The NodeId minus the number of servers.
using PortId = std::uint16_t;
using NicId = std::uint32_t;
// The first GPU beside a NIC has that NIC's number. Where GPUs share NICs, each further one adds
// the number of NICs to it.
using GpuId = std::uint32_t;
using ConnectionId = std::uint32_t;
using QueuePairId = std::uint32_t;
using Priority = std::uint8_t;

inline constexpr std::size_t kPriorities = 8;

// The widths of a packet's fields set these limits.
inline constexpr std::size_t kMaxSwitches = std::numeric_limits<SwitchId>::max();
inline constexpr std::size_t kMaxPorts = 32'768;
inline constexpr std::size_t kMaxSwitchHops = 7;

struct Link {
  NodeId peer = 0;
  PortId peer_port = 0;
  Rate rate;
  Time latency;
};

struct Node {
  std::string name;
  std::vector<Link> ports;
};

// A NIC owns consecutive ports of its server, one in each plane.
struct Nic {
  NodeId server = 0;
  PortId first_port = 0;
  PortId port_count = 0;
};

// The ports among which a switch may choose, as a range of Routes::ports.
struct PortGroup {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  auto operator<=>(const PortGroup&) const = default;
};

// A packet is addressed to a leaf and a port of that leaf. A switch lists one range of leaves
// (those below it, in a regular fabric) and sends the rest to one group, and equal lists are
// stored once. So routes grow with the leaves, not with endpoints times switches.
struct ForwardingTable {
  std::uint32_t first_leaf = 0;
  std::uint32_t leaf_count = 0;
  std::uint32_t first_entry = 0;
  PortGroup otherwise;
};

struct Routes {
  std::vector<ForwardingTable> tables;  // By SwitchId.
  std::vector<PortGroup> entries;
  std::vector<PortId> ports;

  [[nodiscard]] std::span<const PortId> toward(const ForwardingTable& table, SwitchId leaf) const {
    const std::uint32_t offset = leaf - table.first_leaf;
    const PortGroup group =
        offset < table.leaf_count ? entries[table.first_entry + offset] : table.otherwise;
    return {ports.data() + group.first, group.count};
  }
};

// One port of a NIC, or of any node.
struct Endpoint {
  NodeId node = 0;
  PortId port = 0;
  auto operator<=>(const Endpoint&) const = default;
};

// The aggregation nodes (SHARP) of the switches that join some NICs.
struct AggregationTree {
  struct Member {
    NicId nic = 0;
    NodeId server = 0;
  };
  std::vector<Member> nodes;           // The root comes first.
  std::vector<std::uint32_t> parents;  // By node. The root is its own parent.
  std::vector<std::uint32_t> leaves;   // For each NIC that is joined, the node of its leaf.
};

struct Network {
  std::vector<Node> nodes;
  std::uint32_t server_count = 0;
  // The last so many servers are the aggregation nodes of the switches (SHARP). Each has one NIC.
  std::uint32_t aggregation_nodes = 0;
  std::vector<Nic> nics;
  std::uint32_t gpus_per_nic = 1;
  Routes routes;

  [[nodiscard]] const Link& link_at(Endpoint end) const { return nodes[end.node].ports[end.port]; }
  [[nodiscard]] std::span<const Node> switches() const {
    return std::span{nodes}.subspan(server_count);
  }
  [[nodiscard]] NicId nic_of(GpuId gpu) const {
    return gpu < nics.size() ? gpu : static_cast<NicId>(gpu % nics.size());
  }
  [[nodiscard]] NodeId server_of(GpuId gpu) const { return nics[nic_of(gpu)].server; }
  // Returns a text such as "NIC 9 (server1)".
  [[nodiscard]] std::string describe(NicId nic) const {
    return "NIC " + std::to_string(nic) + " (" + nodes[nics[nic].server].name + ")";
  }
  [[nodiscard]] bool is_server(NodeId node) const { return node < server_count; }
  [[nodiscard]] bool is_aggregation_node(NodeId node) const {
    return is_server(node) && node >= server_count - aggregation_nodes;
  }
  [[nodiscard]] SwitchId switch_id(NodeId node) const {
    return static_cast<SwitchId>(node - server_count);
  }
};

// The port taken at each switch in turn.
using PinnedPath = std::array<PortId, kMaxSwitchHops>;

struct QueuePairPlan {
  ConnectionId connection = 0;
  Endpoint sender;
  Endpoint receiver;
  std::uint16_t entropy = 0;  // The UDP source port, which ECMP hashes.
  std::uint8_t switch_hops = 0;
  Priority priority = 0;
};

// How a connection's bytes travel: across the scale-up domain from `source` to `relay` where those
// differ, then from the relay's NIC to `destination`, striped over its queue pairs. A connection
// that never leaves its domain has `relay == destination` and no queue pair.
struct ConnectionPlan {
  GpuId source = 0;
  GpuId relay = 0;
  GpuId destination = 0;
  QueuePairId first_queue_pair = 0;
  std::uint32_t queue_pair_count = 0;
  // The queue pairs form this many equal sets, which take whole messages in turn.
  std::uint32_t turns = 1;

  [[nodiscard]] std::uint32_t stripes() const { return queue_pair_count / turns; }
  [[nodiscard]] QueuePairId first_stripe(std::int64_t message) const {
    return first_queue_pair + (static_cast<std::uint32_t>(message % turns) * stripes());
  }
};

struct TrafficPlan {
  std::vector<ConnectionPlan> connections;
  std::vector<QueuePairPlan> queue_pairs;
  // Per queue pair, the path of its data and then that of its replies. Empty unless the routing
  // is `static` or `destination`.
  std::vector<PinnedPath> pinned_paths;
};

}  // namespace fabricsim::sim
