// The ports that a queue pair's packets cross, worked out from the routes and hashes of the run.
#pragma once

#include <map>
#include <vector>

#include "sim/api/subnet.h"
#include "sim/model/packet.h"
#include "sim/record/layout.h"

namespace fabricsim::sim {

enum class Direction : std::uint8_t { data, replies };

struct Path {
  struct Crossing {
    PortIndex port = 0;
    float share = 1;  // Of the packets, where the routing spreads them.
  };
  std::vector<Crossing> crossings;  // In the order of a packet's way.
  // For an idle fabric: without the sending, and per byte of one frame after the first link.
  Time latency;
  double forwarding_ps_per_byte = 0;

  [[nodiscard]] bool crosses(PortIndex port) const {
    return std::ranges::count(crossings, port, &Crossing::port) > 0;
  }
};

class Paths {
 public:
  // 0 for the healthy routes, and one more for each rerouting.
  using Epoch = std::size_t;

  // Both must outlive it.
  Paths(const Subnet& subnet, const Layout& layout, std::uint64_t seed);

  [[nodiscard]] Epoch epoch_at(Time time) const;
  // Whether the routing may put queue pairs on one link while an equal link has fewer.
  [[nodiscard]] bool are_hashed() const {
    const Balancers& balancer = subnet_.config.balancer;
    return balancer.traits() != Reordering::constant && balancer.name() != Pinned::kName;
  }

  // Appends to the crossings, and replaces the times. A path without a route ends early.
  void follow(QueuePairId id, Direction way, Epoch epoch, Path& path) const;

  // By port: how many queue pairs cross it, whether or not they are sending.
  const std::vector<float>& loads(Epoch epoch);

 private:
  [[nodiscard]] Move ends_of(QueuePairId id, Epoch epoch) const;
  void add_hop_time(const Link& link, Path& path) const;
  // These go on from the path's last crossing, which is a NIC's port.
  void follow_one_route(Packet packet, Endpoint first, Path& path) const;
  void follow_all_routes(Packet packet, Epoch epoch, Path& path) const;

  const Subnet& subnet_;
  const Layout& layout_;
  bool are_fixed_;
  std::vector<std::uint64_t> salts_;                     // By switch.
  std::map<std::pair<QueuePairId, Epoch>, Move> moves_;  // From that epoch on.
  std::map<Epoch, std::vector<float>> loads_;
};

}  // namespace fabricsim::sim
