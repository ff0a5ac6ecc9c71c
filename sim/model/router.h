// A switch's choice of the port by which a packet leaves.
#pragma once

#include <span>

#include "sim/model/packet.h"
#include "sim/network.h"
#include "sim/random.h"

namespace fabricsim::sim {

class Router {
 public:
  // Each switch has its own `salt`. With one hash at every tier, the second would see only flows
  // that had agreed at the first, and leave ports idle.
  Router(const Routes& routes, SwitchId self, std::span<const PinnedPath> pinned_paths,
         std::uint64_t salt)
      : routes_{&routes},
        table_{routes.tables[self]},
        pinned_paths_{pinned_paths},
        salt_{salt},
        self_{self} {}

  [[nodiscard]] PortId port_for(const Packet& packet) const {
    if (packet.leaf == self_) return packet.leaf_port;
    if (!pinned_paths_.empty()) {
      const std::size_t path = (2 * std::size_t{packet.queue_pair}) + (packet.is_data() ? 0 : 1);
      return pinned_paths_[path][packet.switch_hops];
    }
    const std::span<const PortId> ports = routes_->toward(table_, packet.leaf);
    const std::uint64_t header = packet.leaf | (std::uint64_t{packet.leaf_port} << 16) |
                                 (std::uint64_t{packet.entropy} << 32);
    return ports[hash_below(scramble(header ^ salt_), ports.size())];
  }

 private:
  const Routes* routes_;
  ForwardingTable table_;
  std::span<const PinnedPath> pinned_paths_;
  std::uint64_t salt_;
  SwitchId self_;
};

}  // namespace fabricsim::sim
