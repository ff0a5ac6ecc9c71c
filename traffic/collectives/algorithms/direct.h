// Collectives made of sends and receives: all-to-all, gather, scatter and the shifts.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "traffic/collectives/algorithm.h"
#include "traffic/collectives/send_schedule.h"

namespace fabricsim::traffic {

// One of a group's channels for sends. On each rank it works through batches of transfers (see
// SendSchedule), and begins a batch when it has finished the one before. A worker has a step for
// each batch, and one transfer in it at most. The senders of a rank share one thread block's time,
// and so do its receivers.
//
// With PXN, the GPUs of a server send their slices for one remote rank to the GPU on that rank's
// rail. Its proxy thread sends one slice of each as one message, on one connection.
class Direct final : public Channel {
 public:
  explicit Direct(const ChannelSetup& setup) : Channel{setup} {
    const Collective collective = setup.call.request.collective;
    const SendSchedule schedule{shape(), setup.graphs.send_channels, setup.call.channels};
    const bool shares_connections = setup.method.relays != Relays::none &&
                                    collective == Collective::alltoall && schedule.team_size() > 1;
    std::vector<Crew> senders(shape().ranks());
    std::vector<Crew> receivers(shape().ranks());
    // By the team's turn, the relay's rank and the receiver's.
    std::map<std::array<Rank, 3>, std::uint32_t> relays;
    Rank batch = 0;

    for (const auto& [round, from, to, part] : schedule.transfers_on(number(), collective)) {
      if (std::exchange(batch, round / SendSchedule::kRoundsPerBatch) != batch || batches_ == 0) {
        ++batches_;
      }
      const bool is_far = !shape().same_island(from, to);
      const Route route{.sender = from,
                        .receiver = to,
                        .part = part,
                        .batch = batches_ - 1,
                        .is_bundled = is_far && shares_connections};
      const std::uint32_t sender = next_worker(senders[from], from);
      if (is_far) most_far_peers_ = std::max(most_far_peers_, ++senders[from].far_peers);
      if (!route.is_bundled) {
        add_link(sender, next_worker(receivers[to], to), route);
        continue;
      }
      const Rank exit = exit_toward(from, to);
      const auto [relay, is_new] = relays.try_emplace({round / schedule.team_size(), exit, to});
      if (is_new) {
        relay->second = add_worker(exit, Role::passive);
        add_link(relay->second, next_worker(receivers[to], to), route);
      }
      Link& link = add_link(sender, relay->second, route);
      link.is_for_nic = true;
      link.is_local = exit == from;
      const Worker& proxy = workers()[relay->second];
      link_at(proxy.outputs.front()).bundle = static_cast<std::uint8_t>(proxy.inputs.size());
    }
    for (Rank rank = 0; rank < shape().ranks() && batches_ > 1; ++rank) order_batches_of(rank);
  }

  [[nodiscard]] std::int64_t steps(const Call& call, std::uint32_t worker) const override {
    if (workers()[worker].is_on_gpu()) return call.rounds_kept(batches_);
    return is_kept(call, workers()[worker].outputs.front()) ? 1 : 0;
  }

  [[nodiscard]] Step step(const Call& call, std::uint32_t id, std::int64_t index) const override {
    const Worker& worker = workers()[id];
    if (!worker.is_on_gpu()) {
      return step_on(call, worker.outputs.front(), all_inputs(id), all_outputs(id));
    }
    const bool sends = worker.inputs.empty();
    const std::vector<std::uint32_t>& own = sends ? worker.outputs : worker.inputs;
    const auto batch_of = [&](std::uint32_t link) { return routes_[link].batch; };
    const auto found = std::ranges::lower_bound(own, index, {}, batch_of);
    if (found == own.end() || batch_of(*found) != index) return {};

    const LinkRange link{.first = static_cast<std::uint32_t>(found - own.begin()), .count = 1};
    Step step = step_on(call, *found, sends ? LinkRange{} : link, sends ? link : LinkRange{});
    step.awaited_worker = Step::kEveryGpuWorker;
    step.awaited_steps = index;
    return step;
  }

  [[nodiscard]] double load(const Call& call, std::uint32_t link) const override {
    if (links()[link].is_local || !is_kept(call, link)) return 0;
    return (data_on(call, routes_[link]).size * links()[link].bundle).real();
  }

  // The peers of a batch share 16 slots of the proxy's buffer (NCCL's src/transport/net.cc).
  [[nodiscard]] std::int64_t window(const Call& call) const override {
    return std::min(call.slices_ahead, 16 / most_far_peers_);
  }

  // The first few batches alone would not stand for the rest, as they include the rank's own
  // server.
  [[nodiscard]] Repeats repeats(const Call& call) const override {
    const std::int64_t parts = has_parts(call.request.collective) ? shape().ranks() : 1;
    return {.loop = call.slice * call.channels * parts, .rounds = batches_ >= 8 ? batches_ : 1};
  }

 private:
  // What a link carries. Those that a relay bundles differ only in their sender.
  struct Route {
    Rank sender = 0;
    Rank receiver = 0;
    std::int64_t part = 0;
    std::int64_t batch = 0;
    bool is_bundled = false;
  };

  // A rank's workers for one direction, and what they have been given in the latest batch.
  struct Crew {
    std::vector<std::uint32_t> workers;
    std::int64_t batch = 0;
    std::size_t busy = 0;
    std::int64_t far_peers = 0;
  };

  [[nodiscard]] bool is_kept(const Call& call, std::uint32_t link) const {
    return routes_[link].batch < call.rounds_kept(batches_);
  }

  std::uint32_t next_worker(Crew& crew, Rank rank) {
    if (std::exchange(crew.batch, batches_) != batches_) {
      crew.busy = 0;
      crew.far_peers = 0;
    }
    if (crew.busy == crew.workers.size()) {
      crew.workers.push_back(add_worker(rank));
      share_thread_block(crew.workers.back(), crew.workers.front());
    }
    return crew.workers[crew.busy++];
  }

  Link& add_link(std::uint32_t sender, std::uint32_t receiver, const Route& route) {
    routes_.push_back(route);
    return connect(sender, receiver);
  }

  void order_batches_of(Rank rank) {
    for (const std::uint32_t awaited : workers_of(rank)) {
      for (const std::uint32_t dependent : workers_of(rank)) {
        if (workers()[awaited].is_on_gpu() && workers()[dependent].is_on_gpu()) {
          add_dependent(awaited, dependent);
        }
      }
    }
  }

  [[nodiscard]] Step step_on(const Call& call, std::uint32_t link, LinkRange from,
                             LinkRange to) const {
    const Extent data = data_on(call, routes_[link]);
    if (data.size == Bytes{}) return {};
    Step step = sliced_step(call, data, from, to);
    step.bundle = links()[link].bundle;
    return step;
  }

  // Returns the part of the sender's buffer that goes by a route.
  [[nodiscard]] Extent data_on(const Call& call, const Route& route) const {
    if (call.request.is_return && !call.shares_before.empty()) {
      return share_of(returned_on(call, route), call.channels, route.part);
    }
    const Collective collective = call.request.collective;
    const Extent for_peer =
        has_parts(collective)
            ? part_of(call, collective == Collective::gather ? route.sender : route.receiver)
            : Extent{.offset = {}, .size = call.request.size};
    return share_of(for_peer, call.channels, route.part);
  }

  // Returns what a sender gives back after a skewed all-to-all: as much as it got from each rank.
  // The slices of a bundle are equal, so its senders each give the mean of their island.
  [[nodiscard]] Extent returned_on(const Call& call, const Route& route) const {
    if (!route.is_bundled) return part_of(call, route.sender);
    const Rank island = shape().island_of(route.sender);
    const Rank first = shape().rank_at(island, 0);
    const Rank size = shape().size_of(island);
    const double share = (call.shares_before[first + size] - call.shares_before[first]) / size;
    return {.offset = {}, .size = Bytes{std::llround(call.request.size.real() * share)}};
  }

  [[nodiscard]] Extent part_of(const Call& call, Rank rank) const {
    const Bytes size = call.request.size;
    if (call.shares_before.empty()) {
      return share_of({.offset = {}, .size = size}, shape().ranks(), rank, 1);
    }
    const auto start = [&](Rank index) {
      return Bytes{std::llround(size.real() * call.shares_before[index])};
    };
    return {.offset = start(rank), .size = start(rank + 1) - start(rank)};
  }

  std::vector<Route> routes_;  // By link.
  std::int64_t batches_ = 0;
  std::int64_t most_far_peers_ = 1;  // In other islands, of one rank in one batch.
};

inline constexpr Algorithm kDirect{
    .key = "",
    .name = "direct",
    .make_channel = make_channel_of<Direct>,
    .links_per_rank = [](const ChannelSetup& setup) -> std::int64_t {
      return setup.call.request.collective == Collective::alltoall ? setup.shape.ranks() - 1 : 1;
    },
    .is_point_to_point = true};

}  // namespace fabricsim::traffic
