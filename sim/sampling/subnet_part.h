// Cuts the plan of a sample out of the plan of a whole run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "sim/api/subnet.h"

namespace fabricsim::sim {

// The whole fabric, with only some of the run's connections. They keep their queue pairs, hashes
// and paths.
struct SubnetPart {
  Subnet subnet;
  std::vector<QueuePairId> origins;  // For each queue pair, its number in the whole run.
};

// `origins` has, for each connection of `jobs` in turn, its number in `whole`. The part has the
// failures and repairs up to `changes_until`, and the reroutings up to `routes_until`.
SubnetPart cut_subnet(const Subnet& whole, std::vector<std::shared_ptr<const Job>> jobs,
                      std::span<const ConnectionId> origins, Time changes_until, Time routes_until);

}  // namespace fabricsim::sim
