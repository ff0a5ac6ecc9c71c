// The account of independent flows. Those that start together are a round, which lasts until the
// last of them has finished.
#pragma once

#include <vector>

#include "sim/explain/account.h"

namespace fabricsim::sim {

struct Rounds {
  double count = 0;  // How many rounds are in the account.
  Time mean;         // The mean length of those rounds,
  Time ideal;        // and what it would be if each flow had its path to itself.
  std::int64_t in_job = 0;
  // False if the account has only a sample of the rounds, or of a round's flows.
  bool exact = true;
};

// Each flow is one leg. The path that is shown is the last flow of the round that lost most.
Rounds account_for_rounds(std::vector<Leg> flows, const Recording& recording,
                          Attribution& attribution, const Places& places, Account& account);

// Returns the ideal time of flows that start each other: that of their critical path if its flows
// had their paths to themselves, or that of the busiest sender.
Time ideal_of_chain(std::span<const Leg> flows, std::span<const Leg> path, Span whole,
                    const Recording& recording);

}  // namespace fabricsim::sim
