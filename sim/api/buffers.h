// How a switch's buffer is divided (docs/model/switch.md).
#pragma once

#include "sim/api/config.h"
#include "sim/api/network.h"

namespace fabricsim::sim {

// InfiniBand counts credits in blocks of this size.
inline constexpr Bytes kCreditBlock = 64_B;
constexpr std::int32_t credit_blocks(Bytes size) {
  return static_cast<std::int32_t>(divide_up(size.count(), kCreditBlock.count()));
}

// The most that can arrive after a switch has decided to pause the link.
Bytes worst_case_headroom(const ModelConfig& config, const Link& link);

// The headroom of each traffic class of the port. It is zero without PFC.
Bytes port_headroom(const ModelConfig& config, const Link& link);

// What each traffic class of the port may hold under credits.
Bytes port_credits(const ModelConfig& config, const Link& link);

// Returns the share of the link's rate that its credits allow. It is 1 under other flow control.
double share_that_credits_allow(const ModelConfig& config, const Link& link);

// Headroom, reserves and credits: what the switch's ports cannot share.
Bytes set_aside(const ModelConfig& config, const Node& node);
Bytes shared_pool(const ModelConfig& config, const Node& node);

bool can_overflow(const ModelConfig& config, const Node& node);

}  // namespace fabricsim::sim
