// A switch's routes: the ports by which a packet may leave.
#pragma once

#include <span>

#include "sim/api/network.h"
#include "sim/base/random.h"
#include "sim/model/packet.h"

namespace fabricsim::sim {

// Each switch has its own salt. With one hash at every tier, the second would see only flows that
// had agreed at the first, and leave ports idle.
inline std::uint64_t hash_salt(std::uint64_t seed, NodeId node) {
  return RandomStream{seed, Purpose::hash_salt, {node}}.next();
}

class Router {
 public:
  Router(const Routes& routes, SwitchId self, std::span<const PinnedPath> pinned_paths,
         std::uint64_t salt)
      : routes_{&routes},
        table_{routes.tables[self]},
        pinned_paths_{pinned_paths},
        salt_{salt},
        self_{self} {}

  // Returns the packet's port under ECMP or pinned paths, on a fabric that never fails.
  [[nodiscard]] PortId port_for(const Packet& packet) const {
    if (is_last_hop(packet)) return packet.leaf_port;
    return pinned_paths_.empty() ? hashed(packet, choices(packet)) : pinned(packet);
  }

  void reroute(const Routes& routes, std::span<const PinnedPath> pinned_paths) {
    *this = {routes, self_, pinned_paths, salt_};
    rerouted_ = true;
  }
  [[nodiscard]] bool rerouted() const { return rerouted_; }

  [[nodiscard]] bool is_last_hop(const Packet& packet) const { return packet.leaf == self_; }
  [[nodiscard]] std::span<const PortId> choices(const Packet& packet) const {
    return routes_->toward(table_, packet.leaf);
  }

  [[nodiscard]] PortId pinned(const Packet& packet) const {
    const std::size_t path =
        (2 * std::size_t{packet.queue_pair}) + (packet.goes_to_receiver() ? 0 : 1);
    return pinned_paths_[path][packet.label.switch_hops()];
  }

  [[nodiscard]] PortId hashed(const Packet& packet, std::span<const PortId> ports) const {
    if (ports.size() == 1) return ports.front();  // As from a spine: no need to hash.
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
  bool rerouted_ = false;
};

}  // namespace fabricsim::sim
