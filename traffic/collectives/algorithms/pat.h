// Parallel aggregated trees (Jeaugey, 2025), with which NCCL runs AllGather and ReduceScatter in a
// logarithmic number of hops when a group has one GPU in each island.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "traffic/collectives/algorithm.h"

namespace fabricsim::traffic {

// Each rank's part spreads over a binomial tree. In an AllGather, a rank gets the part of the rank
// that is `offset` ahead from the peer that is 2^d ahead, where d, the dimension, is the offset's
// lowest set bit. The farthest dimension comes first, and carries the least. A ReduceScatter is the
// same in reverse, so it has links of its own.
//
// Rank r sends as worker 2r and receives as worker 2r + 1. Each has a step for each offset, and
// begins again for each slice of a part.
class Pat final : public Channel {
 public:
  explicit Pat(const ChannelSetup& setup)
      : Channel{setup},
        ranks_{shape().ranks()},
        dimensions_{static_cast<Rank>(std::bit_width(ranks_ - 1))} {
    for (Rank rank = 0; rank < ranks_; ++rank) {
      const std::uint32_t sender = add_worker(rank);
      add_dependent(add_worker(rank), sender);
    }
    // So a worker's link d is that of dimension d in an AllGather, and those of a ReduceScatter
    // follow.
    for (const bool gathers : {true, false}) {
      for (Rank dimension = 0; dimension < dimensions_; ++dimension) {
        const Rank distance = gathers ? ranks_ - (1U << dimension) : 1U << dimension;
        for (Rank rank = 0; rank < ranks_; ++rank) {
          connect(2 * rank, (2 * ((rank + distance) % ranks_)) + 1);
        }
      }
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& call, std::uint32_t /*worker*/) const override {
    return divide_up(part_of(call, 0).size.count(), call.slice.count()) * offsets();
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t index) const override {
    const bool gathers = call.request.collective == Collective::allgather;
    const bool sends = worker % 2 == 0;
    const std::int64_t loop = index / offsets();
    const auto in_order = [&](Rank turn) { return gathers ? turn : offsets() - 1 - turn; };
    const Rank offset = offset_at(in_order(static_cast<Rank>(index % offsets())));
    const auto dimension = static_cast<Rank>(std::countr_zero(offset));
    // The same part, as the peer that is nearer to its owner counts it.
    const Rank nearer = offset - (1U << dimension);
    const Rank owner = ((worker / 2) + (sends == gathers ? nearer : offset)) % ranks_;
    const LinkRange link{.first = gathers ? dimension : dimensions_ + dimension, .count = 1};

    Step step = sliced_step(call, stretch_of(part_of(call, owner), call.slice, loop),
                            sends ? LinkRange{} : link, sends ? link : LinkRange{});
    step.adds_own = !gathers;
    const Rank awaited = gathers ? nearer : last_summed_into(offset);
    if (sends && awaited > 0) {
      step.awaited_worker = worker + 1;
      step.awaited_steps = (loop * offsets()) + in_order(turn_of(awaited)) + 1;
    }
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    const Rank dimension = link / ranks_ % dimensions_;
    const bool is_for_gathering = link / ranks_ < dimensions_;
    if (is_for_gathering != (call.request.collective == Collective::allgather)) return 0;
    const Rank parts = (offsets() >> dimension) - (offsets() >> (dimension + 1));
    return call.request.size.real() / ranks_ / static_cast<double>(call.channels) * parts;
  }

 private:
  [[nodiscard]] Rank offsets() const { return ranks_ - 1; }

  // Returns an offset's place in an AllGather: after all offsets of farther dimensions.
  [[nodiscard]] Rank turn_of(Rank offset) const {
    const int shift = std::countr_zero(offset) + 1;
    return (offsets() >> shift) + (offset >> shift);
  }

  [[nodiscard]] Rank offset_at(Rank turn) const {
    Rank dimension = 0;
    while (turn < offsets() >> (dimension + 1)) ++dimension;
    return ((2 * (turn - (offsets() >> (dimension + 1)))) + 1) << dimension;
  }

  // In a ReduceScatter, returns the last offset that a rank adds to `offset` before it sends that
  // on, or 0 if there is none.
  [[nodiscard]] Rank last_summed_into(Rank offset) const {
    for (Rank distance = (1U << std::countr_zero(offset)) / 2; distance > 0; distance /= 2) {
      if (offset + distance < ranks_) return offset + distance;
    }
    return 0;
  }

  [[nodiscard]] Extent part_of(const Call& call, Rank rank) const {
    return portion(call, share_of({.offset = {}, .size = call.request.size}, ranks_, rank, 1));
  }

  Rank ranks_;
  Rank dimensions_;
};

inline constexpr Algorithm kPat{.key = "pat",
                                .name = "PAT",
                                .make_channel = make_channel_of<Pat>,
                                .links_per_rank = [](const ChannelSetup& setup) -> std::int64_t {
                                  return std::int64_t{2} * std::bit_width(setup.shape.ranks());
                                },
                                .has_only_simple = true,
                                .serves =
                                    [](Collective collective) {
                                      return collective == Collective::allgather ||
                                             collective == Collective::reducescatter;
                                    }};

}  // namespace fabricsim::traffic
