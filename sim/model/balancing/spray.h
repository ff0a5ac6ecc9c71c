// Packets take the ports in turn, whatever their load.
#pragma once

#include <unordered_map>

#include "sim/model/balancing/fork.h"

namespace fabricsim::sim {

class Spray {
 public:
  static constexpr std::string_view kName = "spray";
  using Settings = NoSettings;
  static Reordering traits(const Settings& /*settings*/) { return Reordering::constant; }

  Spray(const Settings& /*settings*/, RandomStream random) : random_{random} {}

  // Each destination leaf has its own turn. With one for all, n streams over n ports would each
  // keep one port, and collide on the way down.
  PortId choose(const Fork& fork, const auto& /*backlog*/) {
    const auto [turn, is_new] = turns_.try_emplace(fork.packet.leaf);
    if (is_new) turn->second = random_.below(fork.ports.size());
    if (++turn->second >= fork.ports.size()) turn->second = 0;
    return fork.ports[turn->second];
  }

 private:
  RandomStream random_;
  std::unordered_map<SwitchId, std::size_t> turns_;
};

}  // namespace fabricsim::sim
