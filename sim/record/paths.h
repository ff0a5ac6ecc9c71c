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
    float share = 1;  // The share of the packets that cross it, where the routing spreads them.
  };
  std::vector<Crossing> crossings;  // In the order of a packet's way.
  Time latency;                     // The sum of the delays of its links and switches.
  // The time that the switches on the way take to forward one byte of a frame.
  double forwarding_ps_per_byte = 0;

  [[nodiscard]] bool crosses(PortIndex port) const {
    return std::ranges::count(crossings, port, &Crossing::port) > 0;
  }
};

class Paths {
 public:
  // 0 for the healthy routes, and one more for each rerouting.
  using Epoch = std::size_t;

  // `subnet` and `layout` must outlive it.
  Paths(const Subnet& subnet, const Layout& layout, std::uint64_t seed);

  [[nodiscard]] Epoch epoch_at(Time time) const;
  // Whether the routing may put queue pairs on one link while an equal link has fewer.
  [[nodiscard]] bool are_hashed() const {
    const Scheme<Reordering>& balancer = subnet_.config.balancer;
    return balancer.traits != Reordering::constant && balancer.name != kStaticRouting;
  }

  // Appends the queue pair's ports to `path`, and replaces its times. A path without a route ends
  // early.
  void follow(QueuePairId id, Direction direction, Epoch epoch, Path& path) const;

  // Whether a failure has moved the queue pair's sender to another plane.
  [[nodiscard]] bool has_moved(QueuePairId id, Epoch epoch) const {
    return ends_of(id, epoch).sender != subnet_.plan.queue_pairs[id].sender;
  }
  // Returns how many queue pairs cross each port, whether or not they are sending.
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
  std::map<std::pair<QueuePairId, Epoch>, Move> moves_;  // Each holds from its epoch on.
  std::map<Epoch, std::vector<float>> loads_;
};

}  // namespace fabricsim::sim
