// The ring, as in NCCL (src/device/all_reduce.h and its neighbours). It also serves AllGather,
// ReduceScatter, Broadcast and Reduce.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "traffic/collectives/algorithm.h"

namespace fabricsim::traffic {

// NCCL does not cut a slice below this share of a full one.
inline constexpr std::int64_t kSmallestSliceDivisor = 32;

inline Bytes aligned_share(Bytes size, std::int64_t parts) {
  return Bytes{divide_up(size.count(), parts * kAlignment) * kAlignment};
}

// A chunk always crosses as the same number of slices, even if some are empty.
inline Step chunk_step(const Call& call, Extent chunk, bool receives, bool sends) {
  return {.from = {.count = receives ? 1U : 0U},
          .to = {.count = sends ? 1U : 0U},
          .data = chunk,
          .slice = std::max(aligned_share(chunk.size, call.slices_per_chunk),
                            call.slice / kSmallestSliceDivisor),
          .slices = call.slices_per_chunk};
}

// The data goes round in loops of one chunk per place. In each, a place first sends a chunk of its
// own, then passes on what it receives, and lastly only receives.
struct RingAllReduce {
  const Call& call;
  Extent data;
  std::int64_t places;

  [[nodiscard]] Bytes loop_size() const { return call.chunk() * places; }
  [[nodiscard]] std::int64_t loops() const {
    return divide_up(data.size.count(), loop_size().count());
  }
  [[nodiscard]] std::int64_t steps_per_loop() const {
    return call.rounds_kept(2 * (places - 1)) + 1;
  }

  [[nodiscard]] Step step(std::int64_t place, std::int64_t index) const {
    const Extent loop = stretch_of(data, loop_size(), index / steps_per_loop());
    const std::int64_t turn = index % steps_per_loop();
    const Extent chunk = stretch_of(loop, aligned_share(loop.size, places),
                                    ((2 * places) + place - 1 - turn) % places);
    Step step = chunk_step(call, chunk, turn > 0, turn + 1 < steps_per_loop());
    step.adds_own = turn < places;
    return step;
  }
};

// The ring enters an island by one NIC, visits every GPU over the scale-up network, and leaves by
// the same NIC, or by its neighbour if it crosses NICs. A worker's number is its place in the ring.
class Ring final : public Channel {
 public:
  explicit Ring(const ChannelSetup& setup) : Channel{setup} {
    const Shape& shape = setup.shape;
    const std::int64_t nic = setup.number % setup.graphs.channels_per_run;
    std::vector<Rank> exits;
    for (Rank island = 0; island < shape.islands(); ++island) {
      const Rank gpus = shape.size_of(island);
      // Rings that cross NICs enter an island where they left the one before it. They go round it
      // in the direction that ends at the other NIC of the pair.
      const bool crosses = setup.graphs.crosses_nics;
      const Rank entry = shape.place_beside_nic(island, crosses ? nic ^ (island % 2) : nic);
      const bool backwards = crosses && entry % 2 == 0;
      for (Rank turn = 0; turn < gpus; ++turn) {
        add_worker(shape.rank_at(island, entry + (backwards ? gpus - turn : turn)));
      }
      const Rank first = shape.rank_at(island, entry);
      const Rank last = workers().back().rank;
      const bool has_that_nic = shape.position_of(last).nic == shape.position_of(first).nic;
      exits.insert(exits.end(), gpus, crosses || has_that_nic ? last : first);
    }
    for (Rank place = 0; place < shape.ranks(); ++place) {
      connect(place, (place + 1) % shape.ranks()).exit = exits[place];
    }
  }

  [[nodiscard]] std::int64_t steps(const Call& call, std::uint32_t /*worker*/) const override {
    if (call.request.collective == Collective::allreduce) {
      const RingAllReduce ring{.call = call, .data = portion(call), .places = places()};
      return ring.loops() * ring.steps_per_loop();
    }
    if (!has_parts(call.request.collective)) return 1;
    return divide_up(part_of(call, 0).size.count(), call.chunk().count()) * turns(call);
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t index) const override {
    const Collective collective = call.request.collective;
    if (collective == Collective::allreduce) {
      return RingAllReduce{.call = call, .data = portion(call), .places = places()}.step(worker,
                                                                                         index);
    }
    Step step = has_parts(collective) ? part_step(call, worker, index) : chain_step(call, worker);
    step.adds_own = collective == Collective::reducescatter || collective == Collective::reduce;
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    const Collective collective = call.request.collective;
    if (collective == Collective::broadcast || collective == Collective::reduce) {
      return chain_step(call, link).to.count * portion(call).size.real();
    }
    return bus_factor(collective, places()) * call.request.size.real() /
           static_cast<double>(call.channels) * call.share_kept(repeats(call).rounds);
  }

  [[nodiscard]] Repeats repeats(const Call& call) const override {
    const Collective collective = call.request.collective;
    if (collective == Collective::broadcast || collective == Collective::reduce) {
      return Channel::repeats(call);
    }
    return {.loop = call.chunk() * places() * call.channels,
            .rounds = (places() - 1) * (collective == Collective::allreduce ? 2 : 1)};
  }

 private:
  [[nodiscard]] std::int64_t places() const { return shape().ranks(); }
  // Returns the steps in one loop of an AllGather or a ReduceScatter.
  [[nodiscard]] std::int64_t turns(const Call& call) const {
    return call.rounds_kept(places() - 1) + 1;
  }

  // Returns this channel's share of a rank's part of the buffer. The first rank's is the largest.
  [[nodiscard]] Extent part_of(const Call& call, Rank rank) const {
    return portion(call, share_of({.offset = {}, .size = call.request.size}, places(), rank, 1));
  }

  // An AllGather begins with a rank's own part, and a ReduceScatter ends with it.
  [[nodiscard]] Step part_step(const Call& call, std::int64_t place, std::int64_t index) const {
    const std::int64_t turn = index % turns(call);
    const std::int64_t behind = turn + (call.request.collective == Collective::allgather ? 0 : 1);
    const Extent part = part_of(call, workers()[(places() + place - behind) % places()].rank);
    return chunk_step(call, stretch_of(part, call.chunk(), index / turns(call)), turn > 0,
                      turn + 1 < turns(call));
  }

  // A Broadcast begins at the root, and a Reduce ends there.
  [[nodiscard]] Step chain_step(const Call& call, std::int64_t place) const {
    const std::int64_t first =
        workers_of(0).front() + (call.request.collective == Collective::reduce ? 1 : 0);
    const std::int64_t turn = (places() + place - first) % places();
    return sliced_step(call, portion(call), {.count = turn > 0 ? 1U : 0U},
                       {.count = turn + 1 < places() ? 1U : 0U});
  }
};

inline constexpr Algorithm kRing{
    .key = "ring",
    .name = "ring",
    .make_channel = make_channel_of<Ring>,
    .links_per_rank = [](const ChannelSetup&) -> std::int64_t { return 1; },
    .has_ring_chunks = true,
    .serves = [](Collective) { return true; }};

}  // namespace fabricsim::traffic
