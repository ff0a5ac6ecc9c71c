#include "sim/explain/idle_time.h"

#include <algorithm>

namespace fabricsim::sim {

Path path_of(const Recording& recording, const Leg& leg, Direction direction) {
  Path path;
  const ConnectionPlan route = recording.subnet.nic_route(leg.subject);
  if (route.queue_pair_count == 0) return path;
  const bool is_clear_to_send = leg.kind == WaitKind::clear_to_send;
  const QueuePairId first =
      is_clear_to_send ? route.first_queue_pair : route.first_stripe(leg.number);
  const Paths::Epoch early = recording.paths.epoch_at(leg.span.from);
  const Paths::Epoch late = recording.paths.epoch_at(leg.span.to);
  for (QueuePairId pair = first; pair < first + (is_clear_to_send ? 1 : route.stripes()); ++pair) {
    if (late != early) recording.paths.follow(pair, direction, late, path);
    recording.paths.follow(pair, direction, early, path);
  }
  return path;
}

double latency_of(const Recording& recording, const Leg& leg, const Path& path) {
  const ModelConfig& config = recording.subnet.config;
  const ConnectionPlan route = recording.subnet.nic_route(leg.subject);
  const double ways = leg.kind == WaitKind::ack ? 2 : 1;
  if (route.queue_pair_count == 0) return config.scale_up.latency.real();
  const TransportConfig& transport = config.transport;
  const Bytes frame = std::min(leg.size, transport.mtu) + transport.header + transport.framing;
  Time to_relay;
  if (route.source != route.relay) {
    to_relay = config.scale_up.latency +
               transmit_time(std::min(leg.size, kLargestScaleUpSlice), config.scale_up.rate);
  }
  return to_relay.real() + (ways * path.latency.real()) +
         (frame.real() * path.forwarding_ps_per_byte);
}

}  // namespace fabricsim::sim
