// The double binary tree (Sanders, Speck and Träff, 2009) in NCCL's layout, and NVLS, which has the
// scale-up switch in place of an island's chain.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "traffic/collectives/algorithm.h"

namespace fabricsim::traffic {

// In the first tree, a node's height is the place of its lowest set bit, so the odd ones are the
// leaves. Node 0 is the root.
inline Rank parent_in_first_tree(Rank node, Rank nodes) {
  const Rank lowest = node & (~node + 1);
  const Rank above = (node - lowest) | (2 * lowest);
  return above < nodes ? above : node - lowest;
}

// The second tree is the first mirrored, or shifted if the nodes are odd in number. A node that has
// children in one is then a leaf of the other, but for one at most.
inline Rank node_in_tree(Rank node, Rank nodes, bool second) {
  if (!second) return node;
  return nodes % 2 == 0 ? nodes - 1 - node : (node + 1) % nodes;
}

// Sums flow up a binary tree of islands, and the result flows down. Two channels share a head in
// each island, and so a rail, and take one of the two trees each. Every worker passes all of the
// channel's data from its inputs to its outputs.
class Tree final : public Channel {
 public:
  explicit Tree(const ChannelSetup& setup, bool in_switch = false)
      : Channel{setup.shape, setup.number} {
    const Shape& shape = setup.shape;
    const Rank islands = shape.islands();
    std::vector<Pair> heads;
    heads.reserve(islands);
    for (Rank node = 0; node < islands; ++node) {
      const Rank island = node_in_tree(node, islands, setup.number % 2 == 1);
      const bool uses_switch = in_switch && shape.size_of(island) > 1;
      // The root turns each slice round at once.
      const std::uint32_t up = add_stage(rank_at(island, 0), !uses_switch);
      heads.push_back({.up = up, .down = node == 0 ? up : add_stage(rank_at(island, 0), false)});
      uses_switch ? add_switch(island, heads.back()) : add_chain(island, heads.back());
    }
    for (Rank node = 1; node < islands; ++node) {
      join(heads[node], heads[parent_in_first_tree(node, islands)]);
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& /*call*/, std::uint32_t /*worker*/) const override {
    return 1;
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t /*index*/) const override {
    Step step = sliced_step(call, portion(call), all_inputs(worker), all_outputs(worker));
    step.adds_own = adds_own_[worker];
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t /*link*/) const override {
    return portion(call).size.real();
  }

 private:
  struct Pair {
    std::uint32_t up;
    std::uint32_t down;
  };

  [[nodiscard]] Rank rank_at(Rank island, Rank turn) const {
    return shape().rank_at(island, (number() / 2) + turn);
  }

  std::uint32_t add_stage(Rank rank, bool adds_own) {
    adds_own_.push_back(adds_own);
    return add_worker(rank);
  }
  Pair add_pair(Rank rank) { return {.up = add_stage(rank, true), .down = add_stage(rank, false)}; }

  void join(Pair child, Pair parent) {
    connect(child.up, parent.up);
    connect(parent.down, child.down);
  }

  void add_chain(Rank island, Pair parent) {
    for (Rank turn = 1; turn < shape().size_of(island); ++turn) {
      const Pair child = add_pair(rank_at(island, turn));
      join(child, parent);
      parent = child;
    }
  }

  // The switch reads every GPU's data, the head's too, and writes to every GPU.
  void add_switch(Rank island, Pair head) {
    for (Rank turn = 0; turn < shape().size_of(island); ++turn) {
      const Pair member = add_pair(rank_at(island, turn));
      connect(member.up, head.up).medium = turn == 0 ? Medium::through_switch : Medium::into_switch;
      connect(head.down, member.down).medium =
          turn == 0 ? Medium::through_switch : Medium::out_of_switch;
    }
  }

  std::vector<bool> adds_own_;  // By worker.
};

inline constexpr Algorithm kTree{
    .key = "tree", .name = "tree", .make_channel = make_channel_of<Tree>};

inline constexpr Algorithm kNvls{
    .key = "nvls",
    .name = "NVLS",
    .make_channel = [](const ChannelSetup& setup) -> std::unique_ptr<Channel> {
      return std::make_unique<Tree>(setup, true);
    },
    .reduces_in_switch = true};

}  // namespace fabricsim::traffic
