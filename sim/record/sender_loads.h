// For how long messages keep their senders busy on an idle fabric.
#pragma once

#include <map>
#include <utility>

#include "sim/api/subnet.h"
#include "sim/record/layout.h"

namespace fabricsim::sim {

// Returns the picoseconds for which a message keeps its NICs busy, or else its scale-up links.
double sending_time(const Subnet& subnet, const Layout& layout, ConnectionId id, Bytes payload);

// Adds up for how long some messages keep each sender busy.
class SenderLoads {
 public:
  // The arguments must outlive it.
  SenderLoads(const Subnet& subnet, const Layout& layout) : subnet_{subnet}, layout_{layout} {}

  void add(ConnectionId id, Bytes payload) {
    loads_[sender_of(id)] += sending_time(subnet_, layout_, id, payload);
  }
  // Returns the picoseconds of the connection's sender, to which something must have been added.
  [[nodiscard]] double of_sender(ConnectionId id) const { return loads_.at(sender_of(id)); }

 private:
  using Sender = std::pair<bool, std::uint32_t>;  // Whether it is a NIC, and the NIC or the GPU.

  [[nodiscard]] Sender sender_of(ConnectionId id) const {
    const ConnectionPlan& route = subnet_.plan.connections[id];
    if (route.queue_pair_count == 0) return {false, route.source};
    return {true, subnet_.network.nic_of(route.relay)};
  }

  const Subnet& subnet_;
  const Layout& layout_;
  std::map<Sender, double> loads_;
};

}  // namespace fabricsim::sim
