// The shares of tokens that reach a server or a rank, against tokens that are routed one by one.
#include "traffic/collectives/token_routing.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "sim/base/random.h"

namespace fabricsim::traffic {
namespace {

// As in DeepEP's tests/test_internode.py: a token keeps the four servers whose best experts score
// highest, and takes the eight best experts in those.
TEST(TokenRouting, AgreesWithARouterThatScoresEveryExpert) {
  constexpr int kTokens = 2000;
  const TokenRouting routing{.experts = 256, .top_k = 8, .route_limit = 4};
  RandomStream random{1, Purpose::popularity, {}};
  std::vector<int> best_first(256);
  std::iota(best_first.begin(), best_first.end(), 0);
  for (const int servers : {1, 2, 4, 8, 16}) {
    const int ranks = 8 * servers;
    double servers_reached = 0;
    double ranks_reached = 0;
    for (int token = 0; token < kTokens; ++token) {
      random.shuffle(best_first);
      std::set<int> kept;
      std::set<int> reached;
      int taken = 0;
      for (const int expert : best_first) {
        if (kept.size() < 4) kept.insert(expert * servers / 256);
        if (!kept.contains(expert * servers / 256)) continue;
        reached.insert(expert * ranks / 256);
        if (++taken == 8) break;
      }
      servers_reached += static_cast<double>(kept.size());
      ranks_reached += static_cast<double>(reached.size());
    }
    EXPECT_NEAR(servers * routing.chance_of_server(ranks, servers) * kTokens / servers_reached, 1,
                0.01)
        << servers;
    EXPECT_NEAR(ranks * routing.chance_of_rank(ranks, servers) * kTokens / ranks_reached, 1, 0.04)
        << servers;
  }
}

}  // namespace
}  // namespace fabricsim::traffic
