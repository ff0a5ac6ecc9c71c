// SHARP, in which the network's switches sum. Each NIC then sends the data once, where a ring or a
// tree sends it twice.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "traffic/collectives/algorithms/nvls.h"

namespace fabricsim::traffic {

// NCCL's COLLNET_CHAIN: a chain in each island, whose head sends to the switches.
class SharpChain final : public ReductionChannel {
 public:
  explicit SharpChain(const ChannelSetup& setup) : ReductionChannel{setup, 1} {
    const std::int64_t nic = setup.number % setup.graphs.channels_per_run;
    // The channels of one NIC take turns at its links.
    const std::int64_t nics =
        std::min<std::int64_t>(setup.graphs.channels_per_run, shape().most_nics());
    join_by_switches(add_chains(nic, std::nullopt), shape().switch_tree(nic, setup.number / nics));
  }
};

// NCCL's NVLS between islands: each head sends its share to the switches.
class NvlsSharp final : public ReductionChannel {
 public:
  explicit NvlsSharp(const ChannelSetup& setup)
      : ReductionChannel{setup, setup.graphs.nvls.channels} {
    std::int64_t nic = 0;
    for (const std::vector<Pair>& heads : add_nvls(std::nullopt)) {
      join_by_switches(heads, shape().switch_tree(nic++, setup.number));
    }
  }
};

// A job that names this one gets kNvlsSharp where NCCL expects that to be faster.
inline constexpr Algorithm kSharp{.key = "sharp",
                                  .name = "SHARP",
                                  .make_channel = make_channel_of<SharpChain>,
                                  .has_only_simple = true,
                                  .reduces_in_network = true};

inline constexpr Algorithm kNvlsSharp{.key = "",
                                      .name = "NVLS SHARP",
                                      .make_channel = make_channel_of<NvlsSharp>,
                                      .links_per_rank = nvls_links_per_rank,
                                      .has_only_simple = true,
                                      .reduces_in_scale_up = true,
                                      .reduces_in_network = true};

}  // namespace fabricsim::traffic
