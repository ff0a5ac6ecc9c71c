#include "sim/model/nic/full_queue_pairs.h"

#include <algorithm>

namespace fabricsim::sim {
namespace {

struct Route {
  Time rtt;
  Rate slowest;
};

// Along the first of the equal paths, and back the same way.
Route measure(const Subnet& subnet, const QueuePairPlan& pair) {
  const Network& network = subnet.network;
  const TransportConfig& transport = subnet.config.transport;
  const Link& last = network.link_at(pair.receiver);
  Route route{.rtt = subnet.config.switches.latency * 2 * pair.switch_hops, .slowest = last.rate};
  const auto cross = [&](const Link& link) {
    const Bytes frames = transport.mtu + transport.header + transport.ack + (transport.framing * 2);
    route.rtt += (link.latency * 2) + transmit_time(frames, link.rate);
    route.slowest = std::min(route.slowest, link.rate);
    return link.peer;
  };
  NodeId at = cross(network.link_at(pair.sender));
  while (at != last.peer) {
    const ForwardingTable& table = network.routes.tables[network.switch_id(at)];
    at =
        cross(network.link_at({at, network.routes.toward(table, network.switch_id(last.peer))[0]}));
  }
  cross(last);
  return route;
}

RetryTimer::Rule timer_rule(const ModelConfig& config, const Route& route, Time first_loss) {
  // NCCL_IB_TIMEOUT is 20, which stands for 4.096 us x 2^20.
  constexpr Time kNcclTimeout = 4096_ns * (1 << 20);
  // A packet that has waited behind a whole buffer is not yet overdue.
  const Time queueing =
      std::clamp(transmit_time(config.switches.buffer, route.slowest), 100_us, 1_ms);
  const Time first = config.recovery.timeout.value_or(route.rtt + queueing);
  return {.first = first,
          .longest = config.recovery.timeout.value_or(std::max(first, kNcclTimeout)),
          .retries = config.recovery.retries,
          .not_before = first_loss};
}

}  // namespace

FullQueuePairs::FullQueuePairs(const Subnet& subnet) {
  const ModelConfig& config = subnet.config;
  const std::vector<QueuePairPlan>& plans = subnet.plan.queue_pairs;
  std::vector<Route> routes;
  Time longest_rtt;
  for (const QueuePairPlan& pair : plans) {
    longest_rtt = std::max(longest_rtt, routes.emplace_back(measure(subnet, pair)).rtt);
  }
  const Time first_loss = subnet.first_possible_loss();
  senders.reserve(plans.size());
  receivers.reserve(plans.size());
  for (QueuePairId id = 0; id < plans.size(); ++id) {
    const QueuePairPlan& pair = plans[id];
    const auto header_to = [&](Endpoint end) {
      FullPacket header{header_for(subnet.network, id, pair.entropy, end)};
      const std::vector<Priority>& priorities = config.classes.priorities;
      header.lane = std::ranges::lower_bound(priorities, pair.priority) - priorities.begin();
      return header;
    };
    const PathFacts path{.line_rate = subnet.network.link_at(pair.sender).rate,
                         .packet = config.transport.mtu + config.transport.header,
                         .base_rtt = routes[id].rtt,
                         .longest_rtt = longest_rtt};
    const RetryTimer timer{timer_rule(config, routes[id], first_loss)};
    senders.push_back({Sender{config, header_to(pair.receiver), path, timer}, pair.sender.port});
    receivers.push_back(
        {Receiver{header_to(pair.sender), config.recovery.kind}, timer, pair.receiver.port});
  }
}

}  // namespace fabricsim::sim
