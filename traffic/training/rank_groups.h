// Divides a training job's ranks into groups, as Megatron-LM's core/parallel_state.py does.
#pragma once

#include <array>

#include "traffic/programs/program.h"
#include "traffic/training/setup.h"

namespace fabricsim::traffic {

// A rank's groups, in the order of its RankSetup::memberships.
enum class GroupRole : std::uint8_t {
  tensor,
  context,
  data,     // The ranks with the same weights. If these are sharded, those that share one copy.
  replica,  // The ranks with the same shard, in different copies.
  expert_tensor,
  expert,
  expert_data,
  expert_replica,
  // Each of these four is a pair of ranks in neighbouring stages, so that no message waits for one
  // that goes another way.
  activations_out,
  activations_in,
  gradients_out,
  gradients_in,
  embedding,  // The first and the last stage.
};

// Gives the program its ranks and groups. A rank's script is its stage.
class RankGroups {
 public:
  RankGroups(const TrainingSetup& setup, Rank ranks, Program& program);

  // Returns how many ranks a group has. The role must be before GroupRole::activations_out.
  [[nodiscard]] std::int64_t size_of(GroupRole role) const {
    return sizes_[static_cast<std::size_t>(role)];
  }

 private:
  std::array<std::int64_t, static_cast<std::size_t>(GroupRole::activations_out)> sizes_{};
};

}  // namespace fabricsim::traffic
