#include "sim/model/running_network.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace fabricsim::sim {

RunningNetwork::RunningNetwork(const Subnet& subnet, const RunOptions& options,
                               const WarmState* start, WindowPlan plan, ThreadTeam& team)
    : blueprint_{subnet, options, start},
      is_plain_{subnet.is_plain()},
      machinery_{(is_plain_ ? build_plain : build_full)(blueprint_, std::move(plan),
                                                        options.execution, team)} {}

void RunningNetwork::read_ports(Time now, std::span<PortCounters> readings) {
  for (const auto& cluster : machinery_.clusters) cluster->read_ports(now, readings, executor());
}

std::vector<Incident> RunningNetwork::take_incidents() {
  std::vector<Incident> incidents;
  for (const auto& cluster : machinery_.clusters) cluster->take_incidents(incidents);
  return incidents;
}

void RunningNetwork::take_logs(const std::function<void(NodeId, const ServerLog&)>& read) {
  for (const auto& cluster : machinery_.clusters) cluster->take_logs(read);
}

Bytes RunningNetwork::bytes_arrived() const {
  Bytes bytes;
  for (const auto& cluster : machinery_.clusters) cluster->add_bytes_arrived(bytes);
  return bytes;
}

std::vector<ConnectionProgress> RunningNetwork::read_connections() {
  std::vector<ConnectionProgress> connections(blueprint_.connections.size());
  for (const auto& cluster : machinery_.clusters) cluster->read_connections(connections);
  return connections;
}

std::optional<Time> RunningNetwork::at_rest_since() const {
  // The plain model has no alarms, so it is at rest when it has no event left.
  if (is_plain_) {
    return executor().next_time() ? std::nullopt : std::optional{executor().last_event_time()};
  }
  Activity activity;
  for (const auto& cluster : machinery_.clusters) cluster->add_to(activity);
  return activity.pending == 0 ? std::optional{activity.last_end} : std::nullopt;
}

WarmState RunningNetwork::warm_state() const {
  WarmState state;
  if (is_plain_) return state;
  state.controls.resize(subnet().plan.queue_pairs.size());
  state.marking.resize(subnet().network.switches().size(), RandomStream{0, Purpose::marking, {}});
  for (const auto& cluster : machinery_.clusters) cluster->add_to(state);
  return state;
}

FinalState RunningNetwork::final_state() const {
  FinalState state;
  state.jobs.resize(subnet().jobs.size());
  for (const auto& cluster : machinery_.clusters) cluster->add_to(state);
  std::ranges::sort(state.queues, {}, [](const WaitingQueue& queue) {
    return std::pair{queue.port, queue.traffic_class};
  });
  std::vector<RetriesExhausted>& ends = state.retries_exhausted;
  std::ranges::sort(ends, {}, [](const RetriesExhausted& end) {
    return std::pair{end.queue_pair, end.is_receiver};
  });
  ends.erase(std::ranges::unique(ends, {}, &RetriesExhausted::queue_pair).begin(), ends.end());
  return state;
}

}  // namespace fabricsim::sim
