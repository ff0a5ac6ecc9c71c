// The dispatch and combine of DeepEP's normal kernels (its csrc/kernels/internode.cu).
#pragma once

#include <cmath>
#include <numeric>

#include "traffic/collectives/algorithm.h"
#include "traffic/collectives/channel.h"

namespace fabricsim::traffic {

// A token crosses the network once for each server that has one of its experts, to the GPU in the
// same place as its sender. That GPU forwards it over NVLink to each rank that has one. A combine
// goes the other way, and the forwarder adds up its server's outputs.
//
// So each rank has three workers: for its own tokens, for forwarding, and for its experts. They
// work through the tokens in step. A link carries the mean share of them that is routed over it.
class DeepEp final : public Channel {
 public:
  static Call call_for(const Request& request);

  DeepEp(const ChannelSetup& setup, bool is_dispatch) : Channel{setup}, is_dispatch_{is_dispatch} {
    for (Rank rank = 0; rank < shape().ranks(); ++rank) {
      for (std::uint32_t task = 0; task < kTasks; ++task) add_worker(rank, Role::deepep);
    }
    copies_.assign(workers().size(), 1);
    const Method& method = setup.method;
    const auto together = static_cast<Rank>(method.routing.ranks_per_expert);
    std::vector<double> shares;
    for (const double share :
         popularity_of_ranks(shape().ranks() / together, method.skew, method.seed)) {
      shares.insert(shares.end(), together, share / together);
    }
    link_within_islands(method, shares);
    link_between_islands(method.routing, shares);
  }

  [[nodiscard]] std::int64_t steps(const Call& /*call*/, std::uint32_t /*worker*/) const override {
    return 1;
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t worker,
                          std::int64_t /*index*/) const override {
    Step step = sliced_step(call, portion(call), all_inputs(worker), all_outputs(worker));
    const auto scaled = [&](Bytes bytes) {
      return Bytes{std::llround(bytes.real() * copies_[worker])};
    };
    step.slice = std::max(scaled(step.slice), 1_B);
    step.data.size = std::min(scaled(step.data.size), step.slice * step.slices);
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t id) const override {
    const Link& link = links()[id];
    if (link.is_local) return 0;
    const Step only = step(call, link.sender, 0);
    const Bytes full = link.extent_in(only.extent_of(0)).size;
    return ((full * (only.slices - 1)) + link.extent_in(only.extent_of(only.slices - 1)).size)
        .real();
  }

 private:
  enum Task : std::uint8_t { kTokens, kForwarder, kExperts, kTasks };

  // DeepEP's 20 SMs work in pairs, and each pair has a queue pair to each other server.
  static constexpr std::int64_t kChannels = 10;
  // It sends about 16 tokens of 7 KB at once, and a receiver has room for 128.
  static constexpr Bytes kSlice = 128_KiB;
  static constexpr std::int64_t kSlicesAhead = 8;
  // The share of the scale-up rate at which its warps write tokens, those for their own GPU
  // included. Calibrated on one server of H800s (docs/model/validation.md).
  static constexpr double kWriteEfficiency = 0.94;

  static std::uint32_t worker_of(Rank rank, Task task) { return (rank * kTasks) + task; }

  // Returns `chance` for a rank or an island that is `popularity` times as popular as the mean.
  // It is rounded, so that the last bits of std::pow do not count.
  static double skewed(double chance, double popularity) {
    return std::round(0x1p20 * (1 - std::pow(std::max(0.0, 1 - chance), popularity))) / 0x1p20;
  }

  // Links two workers in the direction of the call. `copies` is of each of one rank's tokens.
  void join(std::uint32_t nearer_tokens, std::uint32_t nearer_experts, double copies) {
    const std::uint32_t sender = is_dispatch_ ? nearer_tokens : nearer_experts;
    const std::uint32_t receiver = is_dispatch_ ? nearer_experts : nearer_tokens;
    Link& link = connect(sender, receiver);
    link.exit = workers()[sender].rank;
    link.is_for_nic = false;
    link.is_local = link.exit == workers()[receiver].rank;
    link.weight = copies > 0 ? static_cast<float>(copies / copies_[sender]) : 0;
  }

  // Where islands differ in size, places count round the smaller one.
  [[nodiscard]] Rank forwarder_for(Rank rank, Rank island) const {
    return shape().rank_at(island, rank - shape().rank_at(shape().island_of(rank), 0));
  }

  void link_within_islands(const Method& method, std::span<const double> shares) {
    const Rank ranks = shape().ranks();
    const double chance = method.routing.chance_of_rank(ranks, shape().islands());
    std::vector<double> sources(ranks);  // For how many ranks each forwards.
    for (Rank rank = 0; rank < ranks; ++rank) {
      for (Rank island = 0; island < shape().islands(); ++island) {
        ++sources[forwarder_for(rank, island)];
      }
    }
    for (Rank rank = 0; rank < ranks; ++rank) {
      // Each entry is a forwarder and an expert's rank, of which this rank is the one that sends.
      std::vector<std::pair<Rank, Rank>> pairs;
      const Rank island = shape().island_of(rank);
      for (Rank place = 0; place < shape().size_of(island); ++place) {
        const Rank peer = shape().rank_at(island, place);
        pairs.emplace_back(is_dispatch_ ? rank : peer, is_dispatch_ ? peer : rank);
      }
      const auto copies = [&](Rank forwarder, Rank expert) {
        return sources[forwarder] * skewed(chance, shares[expert] * ranks);
      };
      const std::uint32_t writer = worker_of(rank, is_dispatch_ ? kForwarder : kExperts);
      copies_[writer] = 0;
      for (const auto& [forwarder, expert] : pairs) copies_[writer] += copies(forwarder, expert);
      for (const auto& [forwarder, expert] : pairs) {
        join(worker_of(forwarder, kForwarder), worker_of(expert, kExperts),
             copies(forwarder, expert));
      }
      if (!method.nccl.channel_rate) continue;  // The GPU takes no time.
      set_deepep_rate(writer, Rate{std::llround(method.hardware.scale_up.rate.real() *
                                                kWriteEfficiency / kChannels)});
    }
  }

  void link_between_islands(const TokenRouting& routing, std::span<const double> shares) {
    const Rank islands = shape().islands();
    const double chance = routing.chance_of_server(shape().ranks(), islands);
    std::vector<double> copies(islands);
    for (Rank island = 0; island < islands; ++island) {
      const std::span own = shares.subspan(shape().rank_at(island, 0), shape().size_of(island));
      copies[island] = skewed(chance, std::accumulate(own.begin(), own.end(), 0.0) * islands);
    }
    // Each island begins with another, so that not all send to the same one first.
    for (Rank distance = 0; distance < islands; ++distance) {
      for (Rank rank = 0; rank < shape().ranks(); ++rank) {
        const Rank island = (shape().island_of(rank) + distance) % islands;
        join(worker_of(rank, kTokens), worker_of(forwarder_for(rank, island), kForwarder),
             copies[island]);
      }
    }
  }

  bool is_dispatch_;
  std::vector<double> copies_;  // By worker, how many bytes it copies for each of a rank's tokens.
};

template <bool kIsDispatch>
inline constexpr Algorithm kDeepEp{
    .key = "",
    .name = "DeepEP",
    .make_channel = [](const ChannelSetup& setup) -> std::unique_ptr<Channel> {
      return std::make_unique<DeepEp>(setup, kIsDispatch);
    },
    .links_per_rank = [](const ChannelSetup& setup) -> std::int64_t {
      return setup.shape.islands() + setup.shape.largest_island();
    },
    .has_only_simple = true,
    .serves = is_deepep};

// The GPU writes to its NIC's queues itself (IBGDA), so no proxy thread takes any time.
inline Call DeepEp::call_for(const Request& request) {
  return {
      .request = request,
      .algorithm = request.collective == Collective::dispatch ? &kDeepEp<true> : &kDeepEp<false>,
      .channels = kChannels,
      .slice = kSlice,
      .slices_ahead = kSlicesAhead};
}

}  // namespace fabricsim::traffic
