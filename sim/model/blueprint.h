// All that the units of one network are built from and may read while they run. It is immutable, so
// any number of clusters and threads can share it.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/api/simulate.h"
#include "sim/engine/window_plan.h"
#include "sim/model/link/transmitter.h"
#include "sim/model/switch/router.h"

namespace fabricsim::sim {

// The position of some state in the arrays of the server that owns it.
using Slot = std::uint32_t;

struct Blueprint {
  struct ConnectionEntry {
    std::uint32_t job = 0;
    Slot source = 0;
    Slot relay = 0;
    Slot destination = 0;
    Connection::Medium medium = Connection::Medium::network;
    bool reports_acknowledged = false;

    [[nodiscard]] bool reduces_in_switch() const {
      return medium >= Connection::Medium::into_switch;
    }
  };

  struct NodeEntry {
    // Packets that arrive at the same time are taken in the order of this list, which is drawn from
    // the seed so that low port numbers win nothing. Place p has the inlets 2p and 2p + 1.
    std::vector<PortId> port_at;
    std::vector<Inlet> inlet_of;  // The first inlet of each port.
    // How many slots of each kind a server has.
    Slot gpus = 0;
    Slot sources = 0;
    Slot relays = 0;
    Slot destinations = 0;
    Slot senders = 0;
    Slot receivers = 0;
  };

  // `network_plan` must outlive the blueprint, as must `start` unless it is null for a cold start.
  Blueprint(const Subnet& network_plan, const RunOptions& options, const WarmState* start);

  [[nodiscard]] NodeId server_of(GpuId gpu) const { return subnet.network.server_of(gpu); }
  [[nodiscard]] Wire wire_from(Endpoint port) const;

  const Subnet& subnet;
  std::uint64_t seed;
  std::uint64_t seed_of_chance;  // For what is drawn per packet. See RunOptions::variation.
  bool traces;                   // Whether servers log what waited for what.
  const WarmState* warm_state;
  std::vector<NodeEntry> nodes;
  std::vector<ConnectionId> first_connections;  // By job.
  std::vector<ConnectionEntry> connections;
  std::vector<Slot> gpu_slots;       // By GpuId.
  std::vector<Slot> sender_slots;    // By queue pair.
  std::vector<Slot> receiver_slots;  // By queue pair.
};

// Returns how soon the units of a network can affect each other.
Lookahead lookahead_of(const Subnet& subnet);

// One server's or switch's view of the blueprint, for its constructor.
struct NodeSetup {
  const Blueprint& blueprint;
  NodeId id;

  [[nodiscard]] const Subnet& subnet() const { return blueprint.subnet; }
  [[nodiscard]] const ModelConfig& config() const { return subnet().config; }
  [[nodiscard]] const Node& node() const { return subnet().network.nodes[id]; }
  [[nodiscard]] const Blueprint::NodeEntry& entry() const { return blueprint.nodes[id]; }
  [[nodiscard]] RandomStream random(Purpose purpose) const {
    return {blueprint.seed_of_chance, purpose, {id}};
  }

  [[nodiscard]] Time flow_control_delay(PortId port) const {
    return node().ports[port].latency + config().switches.pfc.response_time;
  }
};

}  // namespace fabricsim::sim
