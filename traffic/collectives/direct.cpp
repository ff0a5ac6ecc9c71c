// Collectives made of sends and receives: all-to-all, gather, scatter and the shifts.
#include <cmath>

#include "traffic/collectives/algorithms.h"

namespace fabricsim::traffic {
namespace {

// In round k a rank sends to the k-th after it, and receives from the k-th before it. A slot takes
// its rounds one after another, with one worker for each direction, and a step for each link.
class Direct final : public Channel {
 public:
  Direct(const Shape& shape, std::int64_t number, Rank peers, Rank concurrency)
      : Channel{shape, number} {
    const Rank ranks = shape.ranks();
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
  // Within the sender's buffer.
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

}  // namespace

std::unique_ptr<Channel> direct_channel(const Shape& shape, std::int64_t number, Rank peers,
                                        Rank concurrency) {
  return std::make_unique<Direct>(shape, number, peers, concurrency);
}

}  // namespace fabricsim::traffic
