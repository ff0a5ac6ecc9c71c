// The account of independent flows. Those that start together are a round, which lasts until the
// last of them has finished.
#pragma once

#include <vector>

#include "sim/explain/account.h"

namespace fabricsim::sim {

struct Rounds {
  double count = 0;   // Of those in the account.
  Time mean;          // Likewise.
  bool exact = true;  // Else the account has a sample of the rounds, or of a round's flows.
};

// Each flow is one leg. The path that is shown is the last flow of the round that lost most.
Rounds account_for_rounds(std::vector<Leg> flows, const Scene& scene, Attribution& attribution,
                          const Places& places, Account& account);

}  // namespace fabricsim::sim
