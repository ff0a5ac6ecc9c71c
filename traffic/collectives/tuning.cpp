#include "traffic/collectives/tuning.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "traffic/collectives/algorithms/all.h"
#include "traffic/collectives/cost_model.h"

namespace fabricsim::traffic {
namespace {

// From NCCL's src/graph/connect.cc, src/enqueue.cc and src/init.cc.
constexpr std::int64_t kChannelsPerNic = 2;
constexpr std::int64_t kMostChannels = 64;
constexpr std::int64_t kLeastNvlsChannels = 16;
constexpr std::int64_t kStepsPerBuffer = 8;
constexpr Bytes kLl128Slice = 576'000_B;
constexpr Bytes kLlSlice = 32_KiB;
// These are for sends and receives.
constexpr Bytes kDirectNetworkSlice = 128_KiB;
constexpr Bytes kLargestDirectLl = 16_KiB;
constexpr std::int64_t kPeersPerChannel = 8;
constexpr std::int64_t kSharedStepsPerChannel = 16;

// Where a channel's rate is limited, NCCL takes more: within one island twice those that would fill
// the scale-up links, and between islands four for each of a few fast NICs.
std::int64_t full_channel_count(const Shape& shape, const Method& method) {
  constexpr double kFastNic = 45e9 * 8;
  constexpr std::int64_t kFewNics = 7;
  std::int64_t needed = shape.largest_island();
  if (const std::optional<Rate> limit = method.nccl.channel_rate; limit && shape.islands() == 1) {
    needed = std::max(needed, divide_up(method.hardware.scale_up.rate.count(), limit->count()));
  } else if (limit && needed <= kFewNics &&
             method.hardware.nic_payload_bits_per_second > kFastNic) {
    needed *= 2;
  }
  return method.nccl.channels.value_or(std::min(kChannelsPerNic * needed, kMostChannels));
}

Bytes least_per_channel(const Call& call, const Shape& shape) {
  if (call.protocol == Protocol::ll) {
    return 4_KiB * (call.algorithm == &kRing ? shape.ranks() : 1);
  }
  return call.protocol == Protocol::ll128 ? 16_KiB : 32_KiB;
}

void choose_slices(Call& call, const NcclConfig& nccl) {
  call.slices_ahead = kStepsPerBuffer;
  call.slice = std::array{kLlSlice, kLl128Slice,
                          nccl.buffer / kStepsPerBuffer}[static_cast<std::size_t>(call.protocol)];
  const Collective collective = call.request.collective;
  const bool is_chain = collective == Collective::broadcast || collective == Collective::reduce;
  if (call.algorithm->has_ring_chunks && call.protocol == Protocol::simple &&
      !(call.algorithm == &kRing && is_chain)) {
    call.slices_ahead = kStepsPerBuffer / 2;
    call.slice = nccl.buffer / call.slices_ahead;
    call.slices_per_chunk = 2;
  }
}

// Shortens the slices until the pipeline is long compared with the tree's depth.
void shorten_tree_slices(Call& call, const Shape& shape) {
  const double width = static_cast<double>(shape.ranks()) / shape.islands();
  const double depth =
      (static_cast<double>(std::bit_width(shape.islands())) + (0.1 * width)) / width;
  for (const auto& [factor, floor] : {std::pair{64, 128_KiB}, std::pair{16, 32_KiB}}) {
    while (call.request.size.real() < depth * factor * (call.slice * call.channels).real() &&
           call.slice > floor) {
      call.slice = call.slice / 2;
    }
  }
}

std::vector<const Algorithm*> candidates(const Request& request, const Shape& shape,
                                         const Method& method) {
  if (request.collective != Collective::allreduce) return {&kRing};
  if (method.algorithm != nullptr) return {method.algorithm};
  const bool has_nvls = method.hardware.scale_up.reduction && shape.largest_island() > 2 &&
                        method.protocol.value_or(Protocol::simple) == Protocol::simple;
  if (has_nvls) return {&kRing, &kTree, &kNvls};
  return {&kRing, &kTree};
}

Call cheapest_call(const Request& request, const Shape& shape, const Method& method) {
  const std::vector<const Algorithm*> algorithms = candidates(request, shape, method);
  Call best{.request = request, .algorithm = algorithms.front()};
  double least = std::numeric_limits<double>::infinity();
  for (const Algorithm* const algorithm : algorithms) {
    for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
      if (protocol !=
          (algorithm == &kNvls ? Protocol::simple : method.protocol.value_or(protocol))) {
        continue;
      }
      const double time = nccl_estimate(request, algorithm, protocol, shape, method);
      if (time >= least) continue;
      least = time;
      best.algorithm = algorithm;
      best.protocol = protocol;
    }
  }
  return best;
}

Call plan_direct(const Request& request, const Shape& shape, const Method& method) {
  const Bytes per_peer =
      has_parts(request.collective) ? request.size / shape.ranks() : request.size;
  const std::int64_t full = full_channel_count(shape, method);
  // The peers share out the channels: between islands, those of one NIC.
  const std::int64_t shared = shape.islands() > 1 ? divide_up(full, shape.largest_island()) : full;
  const std::int64_t most = divide_up(shared, peer_count(request.collective, shape));
  Call call{.request = request,
            .algorithm = &kDirect,
            .protocol = method.protocol.value_or(per_peer <= kLargestDirectLl ? Protocol::ll
                                                                              : Protocol::simple),
            .channels = std::clamp<std::int64_t>(per_peer.count() * 2 / kDirectNetworkSlice.count(),
                                                 1, most)};
  choose_slices(call, method.nccl);
  if (shape.islands() > 1) {
    call.slice = std::min(call.slice, kDirectNetworkSlice);
    const std::int64_t at_once =
        concurrent_peers(request.collective, shape, method) * call.channels;
    call.slices_ahead =
        std::clamp<std::int64_t>(kSharedStepsPerChannel * full / at_once, 2, call.slices_ahead);
  }
  return call;
}

Call plan_custom(const Request& request, const Method& method, const CustomAlgorithm& custom) {
  Call call{.request = request,
            .algorithm = &kCustom,
            .protocol = method.protocol.value_or(custom.protocol),
            .channels = 1};
  choose_slices(call, method.nccl);
  // With room for a whole loop, an algorithm that has no cycle cannot stall on its buffers.
  call.slices_ahead = std::max(call.slices_ahead, custom.most_receives());
  return call;
}

bool is_direct(Collective collective) {
  using enum Collective;
  return collective == alltoall || collective == gather || collective == scatter ||
         collective == sendrecv || collective == send;
}

}  // namespace

Call plan_call(const Request& request, const Shape& shape, const Method& method) {
  if (method.custom) return plan_custom(request, method, *method.custom);
  if (shape.ranks() == 1 || request.size == Bytes{}) {
    return {.request = request,
            .algorithm = &kRing,
            .protocol = method.protocol.value_or(Protocol::ll)};
  }
  if (is_direct(request.collective)) return plan_direct(request, shape, method);

  Call call = cheapest_call(request, shape, method);
  std::int64_t most = full_channel_count(shape, method);
  if (call.algorithm == &kNvls && !method.nccl.channels) {
    // Every GPU heads an equal share.
    const std::int64_t turn = kChannelsPerNic * shape.largest_island();
    most = turn * divide_up(kLeastNvlsChannels, turn);
  }
  call.channels = std::clamp<std::int64_t>(
      request.size.count() / least_per_channel(call, shape).count(), 1, most);
  choose_slices(call, method.nccl);
  if (call.algorithm == &kTree && call.protocol == Protocol::ll128) {
    shorten_tree_slices(call, shape);
  }
  return call;
}

Rank peer_count(Collective collective, const Shape& shape) {
  return has_parts(collective) ? shape.ranks() - 1 : 1;
}

Rank concurrent_peers(Collective collective, const Shape& shape, const Method& method) {
  return static_cast<Rank>(std::min<std::int64_t>(
      peer_count(collective, shape), kPeersPerChannel * full_channel_count(shape, method)));
}

}  // namespace fabricsim::traffic
