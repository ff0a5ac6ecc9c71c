#include "scenarios/run/link_changes.h"

#include <algorithm>
#include <set>

namespace fabricsim::scenarios {

std::vector<LinkChange> link_changes(const Plan& plan, Time end) {
  std::vector<LinkChange> changes;
  std::uint32_t ports = 0;
  for (const sim::Subnet& subnet : plan.subnets) {
    std::vector<std::uint32_t> first_ports;
    for (const sim::Node& node : subnet.network.nodes) {
      first_ports.push_back(ports);
      ports += node.ports.size();
    }
    std::set<sim::Endpoint> changed;
    for (const auto& [at, port, down, stuck, rate, loss] : subnet.faults.changes) {
      const bool is_healthy =
          !down && !stuck && loss == 0 && rate == subnet.network.link_at(port).rate;
      if (at > end || (is_healthy && !changed.contains(port))) continue;
      changed.insert(port);
      changes.push_back({at, first_ports[port.node] + port.port, down, stuck, rate, loss});
    }
  }
  return changes;
}

PortRates::PortRates(std::span<const sim::PortRecord> ports, std::span<const LinkChange> changes)
    : ports_{ports} {
  for (const LinkChange& change : changes) changes_[change.port].push_back(change);
}

double PortRates::of(std::size_t port, Time from, Time to) const {
  double rate = ports_[port].rate.real();
  const auto own = changes_.find(port);
  if (own == changes_.end() || to <= from) return rate;
  double sum = 0;
  Time since = from;
  for (const LinkChange& change : own->second) {
    const Time until = std::clamp(change.at, since, to);
    sum += rate * (until - since).real();
    since = until;
    rate = change.at < to ? change.rate.real() : rate;
  }
  return (sum + (rate * (to - since).real())) / (to - from).real();
}

}  // namespace fabricsim::scenarios
