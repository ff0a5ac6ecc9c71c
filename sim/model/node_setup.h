// What a server or switch is built from.
#pragma once

#include <cstdint>
#include <vector>

#include "sim/api/subnet.h"
#include "sim/base/random.h"
#include "sim/model/link/transmitter.h"

namespace fabricsim::sim {

struct NodeSetup {
  const Subnet& subnet;
  NodeId id;
  UnitId unit;
  std::uint64_t seed;
  std::vector<Wire> wires;      // By port.
  std::vector<PortId> port_at;  // The port behind each pair of inlets.

  [[nodiscard]] const Node& node() const { return subnet.network.nodes[id]; }
  [[nodiscard]] RandomStream random(Purpose purpose) const { return {seed, purpose, {id}}; }
  // For a switch. They go on from those of the warm-up.
  [[nodiscard]] RandomStream marking_draws() const {
    const std::vector<RandomStream>& warm = subnet.warm_state.marking;
    return warm.empty() ? random(Purpose::marking) : warm[subnet.network.switch_id(id)];
  }

  [[nodiscard]] Time flow_control_delay(std::size_t port) const {
    return node().ports[port].latency + subnet.config.switches.pfc.response_time;
  }
  [[nodiscard]] Router router() const {
    return {subnet.network.routes, subnet.network.switch_id(id), subnet.plan.pinned_paths,
            hash_salt(seed, id)};
  }
};

}  // namespace fabricsim::sim
