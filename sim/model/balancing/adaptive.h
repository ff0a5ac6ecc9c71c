// Each packet takes the port with the least backlog. The switch sees only its own queues.
#pragma once

#include "sim/model/balancing/balancer.h"

namespace fabricsim::sim {

class Adaptive {
 public:
  static constexpr std::string_view kName = kAdaptiveRouting;
  using Settings = NoSettings;
  static Reordering traits(const Settings& /*settings*/) { return Reordering::constant; }

  Adaptive(const Settings& /*settings*/, RandomStream random) : random_{random} {}

  // Ties are drawn, or equal streams would fall into step with the ports and keep one path each.
  PortId choose(const RouteQuery& query, const auto& backlog) {
    RandomStream random = random_;  // The copy stays in a register.
    PortId best = 0;
    Time least = kEndOfTime + 1_ps;
    std::uint64_t ties = 0;
    for (const PortId port : query.ports) {
      const Time wait = backlog(port);
      if (wait > least) continue;
      ties = wait < least ? 1 : ties + 1;
      least = wait;
      if (ties == 1 || random.below(ties) == 0) best = port;
    }
    random_ = random;
    return best;
  }

 private:
  RandomStream random_;
};

}  // namespace fabricsim::sim
