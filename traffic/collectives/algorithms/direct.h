// Collectives made of sends and receives: all-to-all, gather, scatter and the shifts.
#pragma once

#include <cmath>
#include <cstdint>

#include "traffic/collectives/algorithm.h"
#include "traffic/collectives/tuning.h"

namespace fabricsim::traffic {

// In round k a rank sends to the k-th after it, and receives from the k-th before it. A rank serves
// several rounds at a time. Each such slot takes its rounds one after another, with one worker for
// each direction, and a step for each link.
class Direct final : public Channel {
 public:
  explicit Direct(const ChannelSetup& setup) : Channel{setup.shape, setup.number} {
    const Rank ranks = setup.shape.ranks();
    const Rank peers = peer_count(setup.collective, setup.shape);
    const Rank concurrency = concurrent_peers(setup.collective, setup.shape, setup.method);
    for (Rank rank = 0; rank < ranks; ++rank) {
      for (Rank worker = 0; worker < 2 * concurrency; ++worker) add_worker(rank);
    }
    for (Rank round = 0; round < peers; ++round) {
      // Rounds that run together are far apart, so near and far traffic mix, as in NCCL.
      const auto slot = static_cast<Rank>(std::uint64_t{round} * concurrency / peers);
      for (Rank rank = 0; rank < ranks; ++rank) {
        connect(2 * ((rank * concurrency) + slot),
                (2 * (((rank + round + 1) % ranks * concurrency) + slot)) + 1);
      }
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& /*call*/, std::uint32_t worker) const override {
    return all_inputs(worker).count + all_outputs(worker).count;
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t index) const override {
    const bool sends = worker % 2 == 0;
    const Extent data =
        data_on(call, (sends ? workers()[worker].outputs : workers()[worker].inputs)[index]);
    if (data.size == Bytes{}) return {};
    const LinkRange link{.first = static_cast<std::uint32_t>(index), .count = 1};
    return sliced_step(call, data, sends ? LinkRange{} : link, sends ? link : LinkRange{});
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    return data_on(call, link).size.real();
  }

 private:
  // Returns the part of the sender's buffer that a link carries.
  [[nodiscard]] Extent data_on(const Call& call, std::uint32_t link) const {
    const Rank from = workers()[links()[link].sender].rank;
    const Rank to = workers()[links()[link].receiver].rank;
    switch (call.request.collective) {
      case Collective::alltoall:
        return part_of(call, to);
      case Collective::scatter:
        return from == 0 ? part_of(call, to) : Extent{};
      case Collective::gather:
        return to == 0 ? part_of(call, from) : Extent{};
      case Collective::send:
        return from == 0 ? portion(call) : Extent{};
      default:
        return portion(call);
    }
  }

  [[nodiscard]] Extent part_of(const Call& call, Rank rank) const {
    const Bytes size = call.request.size;
    if (call.shares_before.empty()) {
      return portion(call, share_of({.offset = {}, .size = size}, shape().ranks(), rank, 1));
    }
    const auto start = [&](Rank index) {
      return Bytes{std::llround(size.real() * call.shares_before[index])};
    };
    return portion(call, {.offset = start(rank), .size = start(rank + 1) - start(rank)});
  }
};

inline constexpr Algorithm kDirect{.key = "",
                                   .name = "direct",
                                   .make_channel = make_channel_of<Direct>,
                                   .links_per_rank = [](const ChannelSetup& setup) -> std::int64_t {
                                     return peer_count(setup.collective, setup.shape);
                                   },
                                   .is_point_to_point = true};

}  // namespace fabricsim::traffic
