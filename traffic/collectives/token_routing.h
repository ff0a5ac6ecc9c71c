// Where the tokens of a mixture of experts go.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

// Each token goes to `top_k` experts, which are spread evenly over a group's ranks.
struct TokenRouting {
  std::int64_t experts = 1;
  std::int64_t top_k = 1;
  std::optional<std::int64_t> route_limit;  // The most servers that one token may reach.
  // So many neighbours share each expert, and all get its tokens.
  std::int64_t ranks_per_expert = 1;

  // These return the chance that a token has an expert in one of `servers`, or on one of `ranks`,
  // if all experts are equally popular.
  [[nodiscard]] double chance_of_server(std::int64_t ranks, std::int64_t servers) const;
  [[nodiscard]] double chance_of_rank(std::int64_t ranks, std::int64_t servers) const;
};

// Returns each rank's share of the tokens, under Zipf's law with the exponent `skew`. The seed
// draws the ranks' order of popularity.
std::vector<double> popularity_of_ranks(Rank ranks, double skew, std::uint64_t seed);

}  // namespace fabricsim::traffic
