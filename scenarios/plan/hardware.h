// What a run's fabrics are made of, as they are cabled.
#pragma once

#include <cstdint>
#include <span>

#include "scenarios/plan/fabrics.h"

namespace fabricsim::scenarios {

struct Hardware {
  // Of all networks together.
  std::int64_t switches = 0;
  std::int64_t switch_ports = 0;  // Those with a cable.
  std::int64_t transceivers = 0;
  std::int64_t buffer_bytes = 0;
  std::int64_t switch_mbps = 0;  // The sum of those ports' rates.
  // Of the main network's worst leaf, and its worst spine. Zero where none has uplinks.
  double oversubscription = 0;
  double pod_oversubscription = 0;
};

Hardware hardware_of(std::span<const BuiltNetwork> networks);

// Such as "4:1", "3:1 x 2:1" with pods, or "no spines".
std::string cabled_ratio(const Hardware& hardware);

}  // namespace fabricsim::scenarios
