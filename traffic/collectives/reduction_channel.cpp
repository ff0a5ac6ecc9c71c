#include "traffic/collectives/reduction_channel.h"

#include <algorithm>

namespace fabricsim::traffic {
namespace {

// In the first tree, a node's height is the place of its lowest set bit, so the odd ones are the
// leaves. Node 0 is the root.
Rank parent_in_first_tree(Rank node, Rank nodes) {
  const Rank lowest = node & (~node + 1);
  const Rank above = (node - lowest) | (2 * lowest);
  return above < nodes ? above : node - lowest;
}

// The second tree is the first mirrored, or shifted if the nodes are odd in number. A node that has
// children in one is then a leaf of the other, but for one at most.
Rank node_in_tree(Rank node, Rank nodes, bool second) {
  if (!second) return node;
  return nodes % 2 == 0 ? nodes - 1 - node : (node + 1) % nodes;
}

}  // namespace

std::int64_t ReductionChannel::steps(const Call& call, std::uint32_t worker) const {
  if (!has_step_per_slice(worker)) return 1;
  return std::max<std::int64_t>(1,
                                divide_up(portion(call).size.count(), call.slice.count() * heads_));
}

// The data passes in loops of one slice for each head.
Step ReductionChannel::step(const Call& call, std::uint32_t worker, std::int64_t index) const {
  const Stage& stage = stages_[worker];
  const Bytes loop = call.slice * heads_;
  Extent data = portion(call);
  if (has_step_per_slice(worker)) data = stretch_of(data, loop, index);
  if (stage.share) data = share_of(data, heads_, *stage.share);
  return {.from = all_inputs(worker),
          .to = all_outputs(worker),
          .data = data,
          .slice = loop,
          .slices = std::max<std::int64_t>(1, divide_up(data.size.count(), loop.count())),
          .adds_own = stage.adds_own,
          .heads = stage.share ? 1 : heads_,
          .awaited_worker = stage.paced_by.value_or(0),
          .awaited_steps = stage.paced_by ? index + 1 - call.slices_ahead : 0};
}

double ReductionChannel::load(const Call& call, std::uint32_t link) const {
  const bool is_share =
      stages_[links()[link].sender].share || stages_[links()[link].receiver].share;
  return portion(call).size.real() / static_cast<double>(is_share ? heads_ : 1);
}

std::uint32_t ReductionChannel::add_stage(Rank rank, Role role, Stage stage) {
  stages_.push_back(stage);
  return add_worker(rank, role);
}

ReductionChannel::Pair ReductionChannel::add_pair(Rank rank, Role role, Stage upward,
                                                  bool is_root) {
  const std::uint32_t up = add_stage(rank, role, upward);
  return {.up = up, .down = is_root ? up : add_stage(rank, role, {.share = upward.share})};
}

void ReductionChannel::join(Pair child, Pair parent, const auto& amend) {
  amend(connect(child.up, parent.up), true);
  amend(connect(parent.down, child.down), false);
}

std::vector<ReductionChannel::Pair> ReductionChannel::add_chains(std::int64_t nic,
                                                                 std::optional<Rank> root) {
  std::vector<Pair> heads;
  for (Rank island = 0; island < shape().islands(); ++island) {
    const auto add = [&](Rank turn) {
      return add_pair(shape().rank_at(island, shape().place_beside_nic(island, nic) + turn),
                      Role::gpu, {.adds_own = true}, turn == 0 && island == root);
    };
    Pair parent = heads.emplace_back(add(0));
    for (Rank turn = 1; turn < shape().size_of(island); ++turn) {
      const Pair child = add(turn);
      join(child, parent, [](Link& /*link*/, bool /*is_upward*/) {});
      parent = child;
    }
  }
  return heads;
}

// The switch reads every GPU's data, a head's too, and gives each head the sum of its share. It
// then copies each head's result to every GPU.
std::vector<std::vector<ReductionChannel::Pair>> ReductionChannel::add_nvls(
    std::optional<Rank> root) {
  std::vector<std::vector<Pair>> heads(heads_);
  const Role copier = shape().islands() > 1 ? Role::nvls_tree_copier : Role::nvls_copier;
  for (Rank island = 0; island < shape().islands(); ++island) {
    if (shape().size_of(island) == 1) {
      heads.front().push_back(add_pair(shape().rank_at(island, 0), Role::gpu,
                                       {.adds_own = true, .share = 0}, island == root));
      continue;
    }
    // Any rank's server can run the switch. The channels take turns, which spreads that work.
    const Pair in_switch = add_pair(shape().rank_at(island, number()), Role::passive, {}, false);
    for (Rank place = 0; place < shape().size_of(island); ++place) {
      join(add_pair(shape().rank_at(island, place), copier, {}, false), in_switch,
           [](Link& link, bool is_upward) {
             link.medium = is_upward ? Medium::into_switch : Medium::out_of_switch;
           });
    }
    for (std::int64_t share = 0; share < heads_; ++share) {
      const Rank place = shape().islands() > 1 ? shape().place_beside_nic(island, share) : share;
      heads[share].push_back(add_pair(shape().rank_at(island, place), Role::nvls_head,
                                      {.share = share}, island == root));
      join(in_switch, heads[share].back(), [&](Link& link, bool is_upward) {
        link.medium = is_upward ? Medium::out_of_switch : Medium::into_switch;
        if (!is_upward) return;
        link.part = static_cast<std::uint8_t>(share);
        link.parts = static_cast<std::uint8_t>(heads_);
      });
    }
  }
  return heads;
}

Rank ReductionChannel::root_of_tree(bool second) const {
  return node_in_tree(0, shape().islands(), second);
}

void ReductionChannel::join_by_tree(std::span<const Pair> heads, bool second) {
  const Rank islands = shape().islands();
  for (Rank node = 1; node < islands; ++node) {
    join(heads[node_in_tree(node, islands, second)],
         heads[node_in_tree(parent_in_first_tree(node, islands), islands, second)],
         [&](Link& link, bool /*is_upward*/) { link.exit = workers()[link.sender].rank; });
  }
}

// A head sends a slice only when it has room for that slice's result. So nothing else in the tree
// needs a clear-to-send.
void ReductionChannel::join_by_switches(std::span<const Pair> heads,
                                        const Shape::SwitchTree& tree) {
  const auto unasked = [](Link& link, bool /*is_upward*/) { link.needs_clear_to_send = false; };
  is_paced_ = true;
  const Stage stage{.share = stages_[heads.front().up].share};
  std::vector<Pair> nodes;
  nodes.reserve(tree.parents.size());
  for (Rank node = 0; node < tree.parents.size(); ++node) {
    nodes.push_back(add_pair(tree.first_rank + node, Role::aggregation_node, stage, node == 0));
  }
  for (Rank node = 1; node < nodes.size(); ++node) {
    join(nodes[node], nodes[tree.parents[node]], unasked);
  }
  for (Rank island = 0; island < heads.size(); ++island) {
    const Pair head = heads[island];
    join(head, nodes[tree.leaves[island]], unasked);
    stages_[head.up].paced_by = head.down;
    add_dependent(head.down, head.up);
  }
}

}  // namespace fabricsim::traffic
