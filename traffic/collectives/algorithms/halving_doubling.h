// Recursive halving and doubling (Thakur, Rabenseifner and Gropp, 2005).
#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "traffic/collectives/algorithm.h"

namespace fabricsim::traffic {

// A power of two of the ranks take part. In each round, partners split their stretch of the data,
// and each sums one half; then the rounds are undone. The nearest partner comes first, so that the
// most data stays closest. Each other rank hands its data to a neighbour, and gets the result back.
//
// Rank r sends as worker 2r and receives as worker 2r + 1. Their steps match: the handing over,
// the halvings, the doublings, and the handing back.
class HalvingDoubling final : public Channel {
 public:
  explicit HalvingDoubling(const ChannelSetup& setup)
      : Channel{setup},
        rounds_{static_cast<Rank>(std::bit_width(shape().ranks()) - 1)},
        spare_{shape().ranks() - std::bit_floor(shape().ranks())} {
    for (Rank rank = 0; rank < shape().ranks(); ++rank) {
      const std::uint32_t sender = add_worker(rank);
      add_dependent(add_worker(rank), sender);
    }
    // So a worker's link k is that of round k, and the one to a neighbour is its last.
    for (Rank round = 0; round < rounds_; ++round) {
      for (Rank member = 0; member < shape().ranks() - spare_; ++member) {
        connect(2 * rank_of(member), (2 * rank_of(member ^ (1U << round))) + 1);
        passes_.push_back(1.0 / (1U << round));
      }
    }
    for (Rank rank = 0; rank < 2 * spare_; ++rank) {
      connect(2 * rank, (2 * (rank ^ 1)) + 1);
      passes_.push_back(1);
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& /*call*/, std::uint32_t /*worker*/) const override {
    return (2 * rounds_) + 2;
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t index) const override {
    const Rank rank = worker / 2;
    const bool sends = worker % 2 == 0;
    const bool sums = index <= rounds_;
    const bool paired = rank < 2 * spare_;
    const bool stands_by = paired && rank % 2 == 1;
    Extent data = portion(call);
    LinkRange link{.first = stands_by ? 0 : rounds_, .count = 1};
    if (index == 0 || index > std::int64_t{2} * rounds_) {
      if (!paired || sends != (stands_by == sums)) return {};
    } else {
      if (stands_by) return {};
      link.first = static_cast<Rank>(sums ? index - 1 : (std::int64_t{2} * rounds_) - index);
      const Rank member = paired ? rank / 2 : rank - spare_;
      const Rank owner = sends == sums ? member ^ (1U << link.first) : member;
      for (Rank round = 0; round <= link.first; ++round) {
        data = share_of(data, 2, (owner >> round) & 1);
      }
    }
    Step step = sliced_step(call, data, sends ? LinkRange{} : link, sends ? link : LinkRange{});
    step.adds_own = sums;
    step.awaited_worker = worker | 1;
    step.awaited_steps = sends ? index : 0;
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    return passes_[link] * portion(call).size.real();
  }

 private:
  [[nodiscard]] Rank rank_of(Rank member) const {
    return member < spare_ ? 2 * member : member + spare_;
  }

  Rank rounds_;
  Rank spare_;                  // How many ranks are beyond the power of two.
  std::vector<double> passes_;  // By link: the multiple of the channel's data that it carries.
};

inline constexpr Algorithm kHalvingDoubling{
    .key = "halving-doubling",
    .name = "halving-doubling",
    .make_channel = make_channel_of<HalvingDoubling>,
    .links_per_rank = [](const ChannelSetup& setup) -> std::int64_t {
      return std::bit_width(setup.shape.ranks());
    }};

}  // namespace fabricsim::traffic
