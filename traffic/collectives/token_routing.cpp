#include "traffic/collectives/token_routing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sim/base/random.h"

namespace fabricsim::traffic {

// A router with a limit keeps the servers that have a token's best experts. So the token reaches
// as many as it would without the limit, or else the limit.
double TokenRouting::chance_of_server(std::int64_t ranks, std::int64_t servers) const {
  // Servers that share their experts count as one.
  servers = std::min(servers, ranks / ranks_per_expert);
  const double per_server = static_cast<double>(experts) / static_cast<double>(servers);
  // The chance that the experts drawn so far are in this many servers.
  std::vector<double> chances(top_k + 1);
  chances[0] = 1;
  for (std::int64_t drawn = 0; drawn < top_k; ++drawn) {
    for (std::int64_t reached = std::min(drawn, servers - 1); reached >= 0; --reached) {
      const double elsewhere = static_cast<double>(servers - reached) * per_server;
      const double moves =
          chances[reached] * std::min(1.0, elsewhere / static_cast<double>(experts - drawn));
      chances[reached] -= moves;
      chances[reached + 1] += moves;
    }
  }
  double mean = 0;
  for (std::int64_t reached = 1; reached <= top_k; ++reached) {
    mean += chances[reached] * static_cast<double>(std::min(reached, route_limit.value_or(top_k)));
  }
  return mean / static_cast<double>(servers);
}

double TokenRouting::chance_of_rank(std::int64_t ranks, std::int64_t servers) const {
  ranks /= ranks_per_expert;
  servers = std::min(servers, ranks);
  const double kept = static_cast<double>(std::min(servers, route_limit.value_or(servers))) /
                      static_cast<double>(servers);
  const double open = std::max(kept * static_cast<double>(experts), static_cast<double>(top_k));
  const double per_rank = static_cast<double>(experts) / static_cast<double>(ranks);
  double missed = 1;
  for (std::int64_t drawn = 0; drawn < top_k; ++drawn) {
    missed *= std::max(0.0, 1 - (per_rank / (open - static_cast<double>(drawn))));
  }
  return kept * (1 - missed);
}

std::vector<double> popularity_of_ranks(Rank ranks, double skew, std::uint64_t seed) {
  // The weights are whole numbers, so that the last bits of std::pow, which differ between
  // libraries, do not count.
  std::vector<double> shares(ranks);
  for (Rank rank = 0; rank < ranks; ++rank) {
    shares[rank] = std::round(0x1p30 * std::pow(rank + 1, -skew));
  }
  RandomStream{seed, Purpose::popularity, {}}.shuffle(shares);
  const double total = std::reduce(shares.begin(), shares.end());
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace fabricsim::traffic
