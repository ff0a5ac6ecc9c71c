// RDMA writes between NICs, each of one message with no window, and the triggers that start some.
#pragma once

#include <limits>
#include <vector>

#include "sim/api/network.h"

namespace fabricsim::traffic {

using TriggerId = std::uint32_t;
inline constexpr TriggerId kNoTrigger = std::numeric_limits<TriggerId>::max();

struct Flow {
  sim::NicId source = 0;
  sim::NicId destination = 0;
  Bytes size;
  Time start;  // Unless a trigger starts it.
  sim::Priority priority = 0;
  TriggerId started_by = kNoTrigger;
  TriggerId fires_when_acknowledged = kNoTrigger;
  TriggerId fires_when_received = kNoTrigger;
};

// As in htsim.
struct Trigger {
  // It starts all of its flows at this firing, counted from 1. Zero: the next one at each firing.
  std::int64_t needed = 1;
  std::vector<std::uint32_t> flows{};

  [[nodiscard]] std::span<const std::uint32_t> started_at(std::int64_t firing) const {
    if (needed == 0 && firing <= std::ssize(flows)) return std::span{flows}.subspan(firing - 1, 1);
    return firing == needed ? flows : std::span<const std::uint32_t>{};
  }
};

struct FlowSet {
  std::vector<Flow> flows;
  std::vector<Trigger> triggers{};
};

}  // namespace fabricsim::traffic
