// The account of independent flows. Those that start together are a round, which lasts until the
// last of them has finished.
#pragma once

#include <vector>

#include "sim/explain/account.h"

namespace fabricsim::sim {

struct Rounds {
  double count = 0;  // How many rounds are in the account.
  Time mean;         // The mean length of those rounds.
  // False if the account has only a sample of the rounds, or of a round's flows.
  bool exact = true;
};

// Each flow is one leg. The path that is shown is the last flow of the round that lost most.
Rounds account_for_rounds(std::vector<Leg> flows, const Recording& recording,
                          Attribution& attribution, const Places& places, Account& account);

}  // namespace fabricsim::sim
