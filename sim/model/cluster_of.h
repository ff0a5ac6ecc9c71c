// A cluster's servers and switches, as the units of one model (see engine/event.h).
#pragma once

#include "sim/engine/reference_executor.h"
#include "sim/engine/window_executor.h"
#include "sim/model/cluster.h"
#include "sim/model/host/server.h"

namespace fabricsim::sim {

template <class P, class Nics, class Switch>
class ClusterOf : public Cluster {
 public:
  using Packet = P;
  using ControlEvent = sim::ControlEvent;

  ClusterOf(std::span<const Subnet> subnets, std::uint64_t seed) : subnets_{subnets} {
    for (const Subnet& subnet : subnets) {
      Hardware& part = hardware_.emplace_back(typename Nics::QueuePairs{subnet});
      for (const NodeSetup& setup : add_part(subnet, seed)) {
        if (subnet.network.is_server(setup.id)) {
          part.servers.emplace_back(setup, last_part(), part.pairs);
        } else {
          part.switches.emplace_back(setup);
        }
      }
      for (Server<Nics>& server : part.servers) units_.push_back({.server = &server});
      for (Switch& each : part.switches) units_.push_back({.network_switch = &each});
    }
    std::size_t ports = 0;
    for (UnitId id = 0; id < units_.size(); ++id) {
      first_ports_.push_back(ports);
      with_unit(id, [&](const auto& unit) { ports += unit.port_count(); });
    }
  }

  void with_unit(UnitId id, const auto& function) {
    const auto [server, network_switch] = units_[id];
    server != nullptr ? function(*server) : function(*network_switch);
  }

  std::unique_ptr<Executor> start(Execution execution, WindowPlan plan) final {
    if (execution.engine == Engine::windows) {
      auto executor =
          std::make_unique<WindowExecutor<ClusterOf>>(*this, std::move(plan), execution);
      share_out = executor->lend_threads();
      return seeded(std::move(executor));
    }
    return seeded(std::make_unique<ReferenceExecutor<ClusterOf>>(*this, units_.size()));
  }

  void read_ports(Time now, std::vector<PortCounters>& counters) final {
    counters.resize(port_count());
    // A unit is read with the range that holds its first port.
    share_out(port_count(), [&](std::size_t first, std::size_t end) {
      auto id =
          static_cast<UnitId>(std::ranges::lower_bound(first_ports_, first) - first_ports_.begin());
      for (; id < units_.size() && first_ports_[id] < end; ++id) {
        with_unit(id, [&](auto& unit) {
          for (std::size_t port = 0; port < unit.port_count(); ++port) {
            counters[first_ports_[id] + port] = unit.read_port(static_cast<PortId>(port), now);
          }
        });
      }
    });
  }

  std::vector<Incident> take_incidents(std::size_t part) final {
    std::vector<Incident> incidents;
    NodeId node = subnets_[part].network.server_count;
    for (Switch& each : hardware_[part].switches) {
      for (const Incident& incident : each.take_incidents()) {
        incidents.emplace_back(incident).node = node;
      }
      ++node;
    }
    return incidents;
  }

  [[nodiscard]] Bytes bytes_arrived() const final {
    Bytes sum;
    for (const Hardware& part : hardware_) {
      for (const Server<Nics>& server : part.servers) sum += server.bytes_arrived();
    }
    return sum;
  }

 protected:
  struct Hardware {
    Nics::QueuePairs pairs;
    std::vector<Server<Nics>> servers{};
    std::vector<Switch> switches{};
  };

  [[nodiscard]] const std::deque<Hardware>& hardware() const { return hardware_; }

 private:
  struct Unit {
    Server<Nics>* server = nullptr;
    Switch* network_switch = nullptr;
  };

  [[nodiscard]] Time queue_pair_finish(std::size_t part, QueuePairId id) const final {
    return hardware_[part].pairs.senders[id].finish();
  }

  // Failures come first, so that one at time zero precedes all traffic.
  [[nodiscard]] std::unique_ptr<Executor> seeded(auto executor) const {
    for (std::size_t part = 0; part < subnets_.size(); ++part) {
      const auto seed = [&](Time time, NodeId node, ControlEvent::Kind kind,
                            std::uint32_t subject) {
        executor->seed(time, parts()[part].first_unit + node, {.kind = kind, .subject = subject});
      };
      const Subnet& subnet = subnets_[part];
      const auto& [changes, reroutings] = subnet.faults;
      for (std::uint32_t id = 0; id < changes.size(); ++id) {
        seed(changes[id].at, changes[id].port.node, ControlEvent::Kind::port_change, id);
      }
      for (NodeId node = 0; !reroutings.empty() && node < subnet.network.nodes.size(); ++node) {
        seed(reroutings[0].at, node, ControlEvent::Kind::rerouting, 0);
      }
      for (std::uint32_t job = 0; job < subnet.jobs.size(); ++job) {
        for (const NodeId server : subnet.jobs[job]->servers()) {
          seed(Time{}, server, ControlEvent::Kind::start_job, job);
        }
      }
    }
    return executor;
  }

  std::span<const Subnet> subnets_;
  std::deque<Hardware> hardware_;  // Servers point to their queue pairs, so these must not move.
  std::vector<Unit> units_;
  std::vector<std::size_t> first_ports_;  // By unit, in a reading of all ports.
};

}  // namespace fabricsim::sim
