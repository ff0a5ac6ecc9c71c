// Shares out the servers and switches of a network among ranks. It affects speed and memory only.
#pragma once

#include <cstddef>
#include <vector>

#include "sim/api/subnet.h"
#include "sim/engine/rank_share.h"
#include "sim/engine/window_plan.h"

namespace fabricsim::sim {

// Returns each node's rank. Every rank gets an equal part of each tier, so that all are busy in
// every window, wherever the packets are just then. The result does not depend on which jobs are
// muted.
std::vector<RankId> split_among_ranks(const Subnet& subnet, const WindowPlan& plan,
                                      std::size_t ranks);

}  // namespace fabricsim::sim
