// An AllReduce in two levels: chains within islands, and rings between them.
#pragma once

#include <cstdint>
#include <vector>

#include "traffic/collectives/algorithms/ring.h"

namespace fabricsim::traffic {

// Each island sums toward one GPU, the channel's head there; the heads run a ring on their rail;
// and each spreads the result in its island. The three overlap, loop by loop. As channels have
// different heads, this is a ReduceScatter, a same-rank AllReduce and an AllGather.
class Hierarchy final : public Channel {
 public:
  explicit Hierarchy(const ChannelSetup& setup) : Channel{setup} {
    const Shape& shape = setup.shape;
    const auto rank_at = [&](Rank island, Rank turn) {
      return shape.rank_at(island, shape.place_beside_nic(island, setup.number) + turn);
    };
    const Rank islands = shape.islands();
    for (Rank island = 0; island < islands; ++island) add_worker(rank_at(island, 0));
    for (Rank island = 0; island < islands; ++island) {
      if (islands > 1) connect(island, (island + 1) % islands).exit = rank_at(island, 0);
      for (Rank turn = 0; turn < shape.size_of(island); ++turn) {
        const std::uint32_t sums = add_worker(rank_at(island, turn));
        const std::uint32_t spreads = add_worker(rank_at(island, turn));
        if (turn == 0) {
          head_summer_.push_back(sums);
          add_dependent(sums, island);
          add_dependent(island, spreads);
        } else {
          connect(sums, sums - 2);
          connect(spreads - 2, spreads);
        }
      }
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& call, std::uint32_t worker) const override {
    return ring(call).loops() * (in_ring(worker) ? ring(call).steps_per_loop() : 1);
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t index) const override {
    const RingAllReduce heads = ring(call);
    if (in_ring(worker)) {
      Step step = heads.step(worker, index);
      step.awaited_worker = head_summer_[worker];
      step.awaited_steps = (index / heads.steps_per_loop()) + 1;
      return step;
    }
    Step step = sliced_step(call, stretch_of(heads.data, heads.loop_size(), index),
                            all_inputs(worker), all_outputs(worker));
    step.adds_own = (worker - shape().islands()) % 2 == 0;
    if (!step.adds_own && step.from.count == 0) {
      step.awaited_worker = workers_of(workers()[worker].rank).front();
      step.awaited_steps = (index + 1) * heads.steps_per_loop();
    }
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    return portion(call).size.real() * (in_ring(links()[link].sender)
                                            ? bus_factor(Collective::allreduce, shape().islands())
                                            : 1);
  }

  [[nodiscard]] Repeats repeats(const Call& call) const override {
    return {.loop = ring(call).loop_size() * call.channels, .fewest_loops = 2};
  }

 private:
  [[nodiscard]] bool in_ring(std::uint32_t worker) const { return worker < shape().islands(); }
  [[nodiscard]] RingAllReduce ring(const Call& call) const {
    return {.call = call, .data = portion(call), .places = shape().islands()};
  }

  std::vector<std::uint32_t> head_summer_;  // The worker in which each island's sum ends.
};

inline constexpr Algorithm kHierarchical{.key = "hierarchical",
                                         .name = "hierarchical",
                                         .make_channel = make_channel_of<Hierarchy>,
                                         .has_ring_chunks = true};

}  // namespace fabricsim::traffic
