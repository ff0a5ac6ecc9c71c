#include "sim/model/nic/full_queue_pairs.h"

#include <algorithm>

namespace fabricsim::sim {
namespace {

// Of a full packet and its ACK: along the first of the equal paths, and back the same way.
Time base_rtt(const Subnet& subnet, const QueuePairPlan& pair) {
  const Network& network = subnet.network;
  const TransportConfig& transport = subnet.config.transport;
  const Link& last = network.link_at(pair.receiver);
  Time rtt = subnet.config.switches.latency * 2 * pair.switch_hops;
  const auto cross = [&](const Link& link) {
    const Bytes frames = transport.mtu + transport.header + transport.ack + (transport.framing * 2);
    rtt += (link.latency * 2) + transmit_time(frames, link.rate);
    return link.peer;
  };
  NodeId at = cross(network.link_at(pair.sender));
  while (at != last.peer) {
    const ForwardingTable& table = network.routes.tables[network.switch_id(at)];
    at =
        cross(network.link_at({at, network.routes.toward(table, network.switch_id(last.peer))[0]}));
  }
  cross(last);
  return rtt;
}

}  // namespace

FullQueuePairs::FullQueuePairs(const Subnet& subnet) {
  const ModelConfig& config = subnet.config;
  const std::vector<QueuePairPlan>& plans = subnet.plan.queue_pairs;
  std::vector<Time> rtts;
  Time longest_rtt;
  for (const QueuePairPlan& pair : plans) {
    longest_rtt = std::max(longest_rtt, rtts.emplace_back(base_rtt(subnet, pair)));
  }
  const RetryTimer timer{{.first = config.recovery.first_timeout,
                          .longest = config.recovery.longest_timeout,
                          .retries = config.recovery.retries,
                          .not_before = subnet.first_possible_loss()}};
  senders.reserve(plans.size());
  receivers.reserve(plans.size());
  for (QueuePairId id = 0; id < plans.size(); ++id) {
    const QueuePairPlan& pair = plans[id];
    const auto header_to = [&](Endpoint end) {
      FullPacket header{header_for(subnet.network, id, pair.entropy, end)};
      const std::vector<Priority>& priorities = config.classes.priorities;
      header.traffic_class =
          std::ranges::lower_bound(priorities, pair.priority) - priorities.begin();
      return header;
    };
    const PathFacts path{.line_rate = subnet.network.link_at(pair.sender).rate,
                         .packet = config.transport.mtu + config.transport.header,
                         .base_rtt = rtts[id],
                         .longest_rtt = longest_rtt};
    senders.push_back({Sender{config, header_to(pair.receiver), path, timer}, pair.sender.port});
    if (!subnet.warm_state.controls.empty()) senders.back().resume(subnet.warm_state.controls[id]);
    receivers.push_back(
        {Receiver{header_to(pair.sender), config.recovery.kind}, timer, pair.receiver.port});
  }
}

}  // namespace fabricsim::sim
