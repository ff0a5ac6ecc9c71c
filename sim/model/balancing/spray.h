// Packets take the ports in turn, whatever their load.
#pragma once

#include <vector>

#include "sim/model/balancing/balancer.h"

namespace fabricsim::sim {

class Spray {
 public:
  static constexpr std::string_view kName = "spray";
  using Settings = NoSettings;
  static Reordering traits(const Settings& /*settings*/) { return Reordering::constant; }

  Spray(const Settings& /*settings*/, RandomStream random) : random_{random} {}

  // Each destination leaf has its own turn. With one turn for all, n streams over n ports would
  // each keep one port, and collide on the way down.
  PortId choose(const RouteQuery& query, const auto& /*backlog*/) {
    if (query.packet.leaf >= next_.size()) next_.resize(query.packet.leaf + 1);
    std::uint16_t& next = next_[query.packet.leaf];
    if (next == 0) next = static_cast<std::uint16_t>(random_.below(query.ports.size()) + 1);
    const std::size_t turn = next < query.ports.size() ? next : 0;
    next = static_cast<std::uint16_t>(turn + 1);
    return query.ports[turn];
  }

 private:
  RandomStream random_;
  std::vector<std::uint16_t> next_;  // By leaf: one more than its last turn, or 0 before the first.
};

}  // namespace fabricsim::sim
