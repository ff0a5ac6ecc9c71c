// The double binary tree: a chain in each island, and one of two trees between the chains' heads.
#pragma once

#include "traffic/collectives/algorithm.h"
#include "traffic/collectives/reduction_channel.h"

namespace fabricsim::traffic {

class Tree final : public ReductionChannel {
 public:
  explicit Tree(const ChannelSetup& setup) : ReductionChannel{setup, 1} {
    const std::int64_t run = setup.graphs.channels_per_run;
    const bool second = setup.number / run % 2 == 1;
    join_by_tree(add_chains(setup.number % run, root_of_tree(second)), second);
  }
};

inline constexpr Algorithm kTree{
    .key = "tree", .name = "tree", .make_channel = make_channel_of<Tree>};

}  // namespace fabricsim::traffic
