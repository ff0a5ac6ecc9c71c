#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace fabricsim::topology {

// An edge of a bipartite multigraph. The two sides number their vertices separately.
struct BipartiteEdge {
  std::uint32_t left = 0;
  std::uint32_t right = 0;
  std::uint32_t preferred_colour = 0;
};

// Colours the edges so that at every vertex any two colours' counts differ by at most one. That is
// always possible (de Werra's theorem), but choosing greedily does not find it.
std::vector<std::uint32_t> colour_evenly(std::span<const BipartiteEdge> edges,
                                         std::uint32_t colours);

}  // namespace fabricsim::topology
