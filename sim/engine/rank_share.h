// Which of the units of a model this process has, where a run is spread over several.
#pragma once

#include <cstdint>
#include <span>

#include "sim/api/ranks.h"
#include "sim/engine/unit.h"

namespace fabricsim::sim {

using RankId = std::uint16_t;

struct RankShare {
  Ranks* ranks = nullptr;           // Null if one process has all.
  std::span<const RankId> rank_of;  // By unit. A group is never split.

  [[nodiscard]] bool has(UnitId unit) const {
    return ranks == nullptr || rank_of[unit] == ranks->self();
  }
  [[nodiscard]] bool leads() const { return ranks == nullptr || ranks->leads(); }
};

}  // namespace fabricsim::sim
