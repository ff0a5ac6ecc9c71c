// NVLS, in which the scale-up switch sums and copies (NCCL's src/device/all_reduce.h).
#pragma once

#include <cstdint>
#include <vector>

#include "traffic/collectives/algorithm.h"
#include "traffic/collectives/reduction_channel.h"

namespace fabricsim::traffic {

// Every head takes part in every channel, and has a tree of its own to the heads of other islands.
// Even channels take the first of the two binary trees, and odd ones the second.
class Nvls final : public ReductionChannel {
 public:
  explicit Nvls(const ChannelSetup& setup) : ReductionChannel{setup, setup.graphs.nvls.channels} {
    const bool second = setup.number % 2 == 1;
    for (const std::vector<Pair>& heads : add_nvls(root_of_tree(second))) {
      join_by_tree(heads, second);
    }
  }
};

// Two links to the switch, two more for a head, and two between heads.
inline std::int64_t nvls_links_per_rank(const ChannelSetup& /*setup*/) { return 6; }

// A job that names this one gets kNvlsTree for its groups of several islands.
inline constexpr Algorithm kNvls{.key = "nvls",
                                 .name = "NVLS",
                                 .make_channel = make_channel_of<Nvls>,
                                 .links_per_rank = nvls_links_per_rank,
                                 .has_only_simple = true,
                                 .reduces_in_scale_up = true};

inline constexpr Algorithm kNvlsTree{.key = "",
                                     .name = "NVLS tree",
                                     .make_channel = make_channel_of<Nvls>,
                                     .links_per_rank = nvls_links_per_rank,
                                     .has_only_simple = true,
                                     .reduces_in_scale_up = true};

}  // namespace fabricsim::traffic
