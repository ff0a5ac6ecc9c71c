// Flows, and the triggers that start some of them. A flow is an RDMA write between two NICs, posted
// whole as one message.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "sim/api/network.h"

namespace fabricsim::traffic {

using TriggerId = std::uint32_t;
inline constexpr TriggerId kNoTrigger = std::numeric_limits<TriggerId>::max();

struct Flow {
  sim::NicId source = 0;
  sim::NicId destination = 0;
  Bytes size;
  Time start;  // Has no effect if a trigger starts the flow.
  sim::Priority priority = 0;
  TriggerId started_by = kNoTrigger;
  TriggerId fires_when_acknowledged = kNoTrigger;
  TriggerId fires_when_received = kNoTrigger;
};

// Starts flows when other flows finish, as htsim's triggers do.
struct Trigger {
  // The trigger starts all of its flows at this firing, counted from 1. If this is zero, it starts
  // one more flow at each firing.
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
