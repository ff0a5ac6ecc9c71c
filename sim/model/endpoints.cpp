#include "sim/model/endpoints.h"

namespace fabricsim::sim {
namespace {

Packet header_for(const Network& network, QueuePairId id, Endpoint to, std::uint16_t entropy) {
  const Link& link = network.nodes[to.server].ports[to.port];
  Packet header{};
  header.queue_pair = id;
  header.leaf = network.switch_id(link.peer);
  header.leaf_port = link.peer_port;
  header.entropy = entropy;
  return header;
}

}  // namespace

Endpoints::Endpoints(const Network& net, const ModelConfig& model, const TrafficPlan& traffic,
                     std::span<Job* const> all_jobs, UnitId first)
    : network{net},
      config{model},
      plan{traffic},
      first_unit{first},
      connections(traffic.connections.size()),
      gpus(net.nics.size()) {
  ConnectionId next = 0;
  for (Job* const job : all_jobs) {
    const auto index = static_cast<std::uint32_t>(jobs.size());
    jobs.push_back({.job = job, .first_connection = next});
    for (std::size_t i = 0; i < job->connections().size(); ++i) connections[next++].job = index;
  }
  send_queues.reserve(plan.queue_pairs.size());
  receive_queues.reserve(plan.queue_pairs.size());
  for (QueuePairId id = 0; id < plan.queue_pairs.size(); ++id) {
    const QueuePairPlan& pair = plan.queue_pairs[id];
    send_queues.emplace_back(header_for(network, id, pair.receiver, pair.entropy));
    receive_queues.emplace_back(header_for(network, id, pair.sender, pair.entropy));
  }
}

Time Endpoints::finish_of(ConnectionId connection) const {
  const ConnectionState& state = connections[connection];
  if (state.messages_posted == 0 || state.messages_received < state.messages_posted) {
    return kNotReached;
  }
  const ConnectionPlan& route = plan.connections[connection];
  Time finish = state.last_received;
  for (const SendQueue& queue :
       std::span{send_queues}.subspan(route.first_queue_pair, route.queue_pair_count)) {
    if (!queue.all_acknowledged()) return kNotReached;
    finish = std::max(finish, queue.last_ack());
  }
  return finish;
}

}  // namespace fabricsim::sim
