#include "traffic/plain_flows.h"

#include <algorithm>

namespace fabricsim::traffic {

PlainFlows::PlainFlows(std::vector<Flow> flows, std::span<const sim::Nic> nics)
    : flows_{std::move(flows)}, started_(flows_.size()) {
  for (const Flow& flow : flows_) {
    const sim::NodeId server = nics[flow.source].server;
    if (!flows_from_.contains(server)) servers_.push_back(server);
    flows_from_[server].push_back(static_cast<sim::ConnectionId>(connections_.size()));
    connections_.push_back({.source = flow.source,
                            .destination = flow.destination,
                            .exit = flow.source,
                            .priority = flow.priority,
                            .carries_one_message = true});
    total_bytes_ += flow.size.real();
  }
}

void PlainFlows::on_start(sim::Host& host) {
  for (const sim::ConnectionId flow : flows_from_.at(host.server())) {
    host.signal(host.server(), flows_[flow].start, {.subject = flow});
  }
}

void PlainFlows::on_signal(sim::Host& host, const sim::Signal& signal) {
  started_[signal.subject] = 1;
  host.send(signal.subject, flows_[signal.subject].size);
}

bool PlainFlows::finished() const { return std::ranges::count(started_, 0) == 0; }

}  // namespace fabricsim::traffic
