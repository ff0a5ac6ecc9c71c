// All servers and switches of a run, as the units of one model (see engine/event.h).
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "sim/engine/window_plan.h"
#include "sim/model/server.h"
#include "sim/model/switch.h"
#include "sim/simulate.h"

namespace fabricsim::sim {

class Cluster {
 public:
  using Packet = sim::Packet;
  using Message = sim::Message;

  // One subnet's units. Its nodes are the units from endpoints.first_unit on.
  struct Part {
    Endpoints endpoints;
    std::vector<Server> servers;
    std::vector<Switch> switches;
  };

  Cluster(std::span<const Subnet> subnets, std::uint64_t seed);

  [[nodiscard]] const Lookahead& lookahead() const { return lookahead_; }
  [[nodiscard]] std::size_t port_count() const { return port_count_; }
  [[nodiscard]] std::deque<Part>& parts() { return parts_; }
  [[nodiscard]] const std::deque<Part>& parts() const { return parts_; }

  void with_unit(UnitId id, const auto& function) {
    const auto [server, network_switch] = units_[id];
    server != nullptr ? function(*server) : function(*network_switch);
  }

  // Every port of every unit, in order. Queue peaks are those since the last call.
  void read_ports(Time now, std::vector<PortCounters>& counters);

 private:
  struct Unit {
    Server* server = nullptr;
    Switch* network_switch = nullptr;
  };

  void add(const Subnet& subnet, std::uint64_t seed);
  void add_lookahead(const Subnet& subnet, UnitId first_unit);

  std::deque<Part> parts_;  // Servers point into their part, so it must not move.
  std::vector<Unit> units_;
  Lookahead lookahead_;
  std::size_t port_count_ = 0;
};

}  // namespace fabricsim::sim
