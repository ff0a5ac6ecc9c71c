// The parts from which the trees, NVLS and SHARP are built. In all of them, sums flow up from the
// GPUs to a root, and the result flows down the same way.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "traffic/collectives/channel.h"

namespace fabricsim::traffic {

// Each island sums its data in one or more of its GPUs, the heads, each of which takes an equal
// share. The heads of the islands are then joined.
class ReductionChannel : public Channel {
 public:
  [[nodiscard]] std::int64_t steps(const Call& call, std::uint32_t worker) const final;
  [[nodiscard]] Step step(const Call& call, std::uint32_t worker, std::int64_t index) const final;
  [[nodiscard]] double load(const Call& call, std::uint32_t link) const final;

 protected:
  // The two workers of one place. At a root they are one, which turns each slice round at once.
  struct Pair {
    std::uint32_t up;
    std::uint32_t down;
  };

  ReductionChannel(const ChannelSetup& setup, std::int64_t heads) : Channel{setup}, heads_{heads} {}

  // These two lay out every island. `root` is the island whose heads are roots, if any.
  // add_chains() returns each island's head, which is beside the given NIC.
  std::vector<Pair> add_chains(std::int64_t nic, std::optional<Rank> root);
  // With NVLS the scale-up switch sums and copies. Returns the heads, by share and then by island.
  std::vector<std::vector<Pair>> add_nvls(std::optional<Rank> root);

  // The double binary tree (Sanders, Speck and Träff, 2009), in NCCL's layout.
  [[nodiscard]] Rank root_of_tree(bool second) const;
  void join_by_tree(std::span<const Pair> heads, bool second);

  void join_by_switches(std::span<const Pair> heads, const Shape::SwitchTree& tree);

 private:
  struct Stage {
    bool adds_own = false;
    std::optional<std::int64_t> share{};  // Unset: it passes all of the channel's data on.
    // If set, it sends no more than a window ahead of what this worker has received.
    std::optional<std::uint32_t> paced_by{};
  };

  std::uint32_t add_stage(Rank rank, Role role, Stage stage);
  Pair add_pair(Rank rank, Role role, Stage upward, bool is_root);
  // Links a child to its parent in both directions, and calls amend(link, is_upward) on each.
  void join(Pair child, Pair parent, const auto& amend);
  [[nodiscard]] bool has_step_per_slice(std::uint32_t worker) const {
    return stages_[worker].share || is_paced_;
  }

  std::int64_t heads_;
  std::vector<Stage> stages_;  // By worker.
  bool is_paced_ = false;      // Whether any stage has Stage::paced_by.
};

}  // namespace fabricsim::traffic
