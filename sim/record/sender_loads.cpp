#include "sim/record/sender_loads.h"

#include <algorithm>

namespace fabricsim::sim {

double sending_time(const Subnet& subnet, const Layout& layout, ConnectionId id, Bytes payload) {
  const ConnectionPlan route = subnet.nic_route(id);
  if (route.queue_pair_count == 0) {
    return picoseconds_for(payload.real(), subnet.config.scale_up.rate.real());
  }
  const TransportConfig& transport = subnet.config.transport;
  const std::int64_t packets =
      std::max<std::int64_t>(1, divide_up(payload.count(), transport.mtu.count()));
  return picoseconds_for((payload + ((transport.header + transport.framing) * packets)).real(),
                         std::min(layout.out_of(route.relay).bits_per_second,
                                  layout.into(route.destination).bits_per_second));
}

}  // namespace fabricsim::sim
