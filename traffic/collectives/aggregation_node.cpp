#include "traffic/collectives/aggregation_node.h"

#include <algorithm>
#include <span>

namespace fabricsim::traffic {

AggregationNode::AggregationNode(const Communicators& plan, sim::NodeId server)
    : plan_{plan},
      workers_{plan.aggregators_on(server)},
      cursors_(workers_.size()),
      waiting_(plan.slots_on(server).counters) {}

void AggregationNode::on_received(sim::Host& host, sim::ConnectionId connection) {
  const auto [slot, counter] = plan_.link(connection).receiver;
  ++waiting_[counter];
  const auto [instance_id, in_channel] = workers_[slot];
  const Communicators::Instance& instance = plan_.instance(instance_id);
  const Channel& channel = *instance.channel;
  const Channel::Worker& worker = channel.workers()[in_channel];
  const std::span inputs = std::span{waiting_}.subspan(
      plan_.worker(instance, in_channel).first_counter, worker.inputs.size());
  if (std::ranges::find(inputs, 0) != inputs.end()) return;
  for (std::int32_t& count : inputs) --count;

  Cursor& cursor = cursors_[slot];
  const Call& call = *instance.calls[cursor.call];
  const Bytes size = channel.step(call, in_channel, cursor.step).data.size;
  for (const std::uint32_t link : worker.outputs) {
    sent_.add(size);
    host.send(instance.first_connection + link, size, {});
  }
  if (++cursor.step == channel.steps(call, in_channel)) {
    cursor = {.call = (cursor.call + 1) % instance.calls.size()};
  }
}

void AggregationNode::add_to(sim::JobTotals& totals) const {
  totals.sent.messages += sent_.messages;
  totals.sent.payload += sent_.payload;
}

}  // namespace fabricsim::traffic
