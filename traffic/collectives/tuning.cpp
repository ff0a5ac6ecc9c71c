#include "traffic/collectives/tuning.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <iterator>
#include <limits>
#include <vector>

#include "traffic/collectives/algorithms/all.h"
#include "traffic/collectives/algorithms/deep_ep.h"
#include "traffic/collectives/cost_model.h"

namespace fabricsim::traffic {
namespace {

constexpr std::int64_t kStepsPerBuffer = 8;
constexpr Bytes kLl128Slice = 576'000_B;
constexpr Bytes kLlSlice = 32_KiB;
constexpr Bytes kLeastTrafficPerChannel = 32_KiB;
constexpr Bytes kLargestLlSend = 16_KiB;  // Per channel.
constexpr Rank kLongestSharpChain = 8;

// NCCL's figure for the time that PAT spends on each rank's part, however small it is.
constexpr Time kPatTimePerPart = 2800_ns;

bool is_made_of_sends(Collective collective) {
  using enum Collective;
  return collective == alltoall || collective == gather || collective == scatter ||
         collective == sendrecv || collective == send;
}

Bytes aligned(std::int64_t bytes) { return Bytes{divide_up(bytes, kAlignment) * kAlignment}; }

class Tuner {
 public:
  Tuner(const Request& request, const Shape& shape, const Graphs& graphs, const Method& method)
      : shape_{shape}, graphs_{graphs}, method_{method}, call_{.request = request} {}

  Call plan() {
    if (method_.custom) {
      plan_custom(*method_.custom);
    } else if (shape_.ranks() == 1 || size() == Bytes{}) {
      take(&kRing, method_.protocol.value_or(Protocol::ll));
    } else if (is_deepep(collective())) {
      call_ = DeepEp::call_for(call_.request);
    } else if (is_made_of_sends(collective())) {
      plan_sends();
    } else {
      take_cheapest();
      shorten_slices(share_among_channels());
    }
    return call_;
  }

 private:
  [[nodiscard]] Collective collective() const { return call_.request.collective; }
  [[nodiscard]] Bytes size() const { return call_.request.size; }
  [[nodiscard]] bool is(const Algorithm& algorithm) const { return call_.algorithm == &algorithm; }

  // Sets the algorithm and the protocol, with the slices that fill a connection's buffer.
  void take(const Algorithm* algorithm, Protocol protocol) {
    const NcclConfig& nccl = method_.nccl;
    call_.algorithm = algorithm;
    call_.protocol = protocol;
    call_.post_time = nccl.latencies_of(protocol).post;
    call_.proxy_time = nccl.latencies_of(protocol).proxy;
    const bool is_chain =
        collective() == Collective::broadcast || collective() == Collective::reduce;
    const bool has_ring_chunks =
        algorithm->has_ring_chunks && protocol == Protocol::simple && (!is(kRing) || !is_chain);
    call_.slices_per_chunk = has_ring_chunks ? 2 : 1;
    call_.slices_ahead = kStepsPerBuffer / call_.slices_per_chunk;
    call_.slice = std::array{kLlSlice, kLl128Slice,
                             nccl.buffer / call_.slices_ahead}[static_cast<std::size_t>(protocol)];
  }

  // Returns the forms of SHARP that the group can use. It needs none within one island.
  [[nodiscard]] std::vector<const Algorithm*> sharp_candidates() const {
    if (!shape_.has_switch_trees()) return {};
    if (!graphs_.has_nvls) return {&kSharp};
    if (shape_.largest_island() > kLongestSharpChain) return {&kNvlsSharp};
    return {&kSharp, &kNvlsSharp};
  }

  // Returns the algorithms among which NCCL chooses. The first wins a tie.
  [[nodiscard]] std::vector<const Algorithm*> candidates() const {
    const Algorithm* const named = method_.algorithm;
    const Algorithm* const nvls = shape_.islands() > 1 ? &kNvlsTree : &kNvls;
    if (named != nullptr && !named->serves(collective())) return {&kRing};
    if (named == &kNvls) return {nvls};
    if (named == &kSharp && shape_.has_switch_trees()) return sharp_candidates();
    if (named != nullptr && named != &kSharp) return {named};

    if (kPat.serves(collective()) && shape_.largest_island() == 1) return {&kRing, &kPat};
    if (collective() != Collective::allreduce) return {&kRing};
    std::vector<const Algorithm*> algorithms{&kTree, &kRing};
    std::ranges::copy(sharp_candidates(), std::back_inserter(algorithms));
    if (graphs_.has_nvls) algorithms.push_back(nvls);
    return algorithms;
  }

  void take_cheapest() {
    const std::vector<const Algorithm*> algorithms = candidates();
    take(algorithms.front(), Protocol::simple);
    double least = std::numeric_limits<double>::infinity();
    for (const Algorithm* const algorithm : algorithms) {
      for (const Protocol protocol : {Protocol::ll, Protocol::ll128, Protocol::simple}) {
        if (protocol != method_.protocol.value_or(protocol) ||
            (algorithm->has_only_simple && protocol != Protocol::simple)) {
          continue;
        }
        const double time =
            nccl_estimate(call_.request, algorithm, protocol, shape_, graphs_, method_.nccl);
        if (time >= least) continue;
        least = time;
        take(algorithm, protocol);
      }
    }
  }

  // Returns how many channels have enough to do for each of their threads.
  [[nodiscard]] std::int64_t most_channels() const {
    if (is(kNvls) || is(kNvlsTree)) return graphs_.nvls_channels;
    if (is(kNvlsSharp)) return std::min(graphs_.nvls_channels, graphs_.channels);
    if (is(kPat)) return graphs_.channels;
    const Bytes least =
        std::array{4_KiB * (is(kRing) ? shape_.ranks() : 1), 5_KiB,
                   is(kSharp) ? 320_KiB : 32_KiB}[static_cast<std::size_t>(call_.protocol)];
    return std::clamp<std::int64_t>(size().count() / least.count(), 1, graphs_.channels);
  }

  // Sets the number of channels, and returns the first one's share of the buffer. NCCL deals the
  // buffer out in cells, each of which causes the least traffic that is worth a channel.
  Bytes share_among_channels() {
    call_.channels = most_channels();
    if (call_.algorithm->reduces_in_network) return size() / call_.channels;
    const std::int64_t parts = has_parts(collective()) ? shape_.ranks() : 1;
    const std::int64_t bytes = divide_up(size().count(), parts);
    const std::int64_t traffic_per_byte = (collective() == Collective::allreduce ? 2 : parts) *
                                          (call_.protocol == Protocol::ll ? 4 : 1);
    const Bytes cell = aligned(divide_up(kLeastTrafficPerChannel.count(), traffic_per_byte));
    const Bytes traffic_per_channel = aligned(
        std::max(kLeastTrafficPerChannel.count(), bytes * traffic_per_byte) / call_.channels);
    const std::int64_t cells_per_channel =
        divide_up(traffic_per_channel.count(), cell.count() * traffic_per_byte);
    call_.channels =
        std::min(call_.channels, divide_up(divide_up(bytes, cell.count()), cells_per_channel));
    return std::min(cell * cells_per_channel, Bytes{bytes}) * parts;
  }

  // Halves the slice, down to `floor`, until a channel has `least_slices` of them in its share.
  void halve_slice(Bytes share, double least_slices, Bytes floor) {
    while (call_.slice > floor && std::floor(share.real() / call_.slice.real()) < least_slices) {
      call_.slice = call_.slice / 2;
    }
  }

  // Cuts the slice to `shorter`, unless each NVLS head has `least_slices` of them in a channel.
  void cap_nvls_slice(Bytes share, std::int64_t least_slices, Bytes shorter) {
    if (share < call_.slice * graphs_.nvls.channels * least_slices) {
      call_.slice = std::min(call_.slice, shorter);
    }
  }

  // Shortens the slices until a channel's pipeline is long compared with the algorithm's depth.
  void shorten_slices(Bytes share) {
    const double width = static_cast<double>(shape_.ranks()) / shape_.islands();
    if (is(kTree) && call_.protocol == Protocol::ll128) {
      const double depth = static_cast<double>(std::bit_width(shape_.islands())) + (0.1 * width);
      halve_slice(share, 64 * depth / width, 128_KiB);
      halve_slice(share, 16 * depth / width, 32_KiB);
      call_.slice = call_.slice / 1920 * 1920;  // Whole passes of a warp.
    } else if (is(kNvls) || is(kNvlsSharp)) {
      call_.slice = std::min(call_.slice, graphs_.nvls_chunk);
      cap_nvls_slice(share, 64, 64_KiB);
      cap_nvls_slice(share, 8, 32_KiB);
      cap_nvls_slice(share, 2, 16_KiB);
    } else if (is(kNvlsTree)) {
      call_.slice = std::min(call_.slice, graphs_.nvls_tree_chunk);
      cap_nvls_slice(share, 32, 256_KiB);
      cap_nvls_slice(share, 16, 128_KiB);
      cap_nvls_slice(share, 4, 64_KiB);
      cap_nvls_slice(share, 1, 32_KiB);
    } else if (is(kSharp)) {
      call_.slice = std::min(call_.slice, 256_KiB);
      halve_slice(share, 64 * width, 128_KiB);
      halve_slice(share, 8 * width, 64_KiB);
      halve_slice(share, width, 32_KiB);
    } else if (is(kPat)) {
      size_pat_slices(share);
    }
  }

  // NCCL posts as many small parts at once as fit in one step of the buffer. Here each is a slice,
  // so that many slices share the step's room and the cost of posting it.
  void size_pat_slices(Bytes share) {
    const Bytes step = call_.slice;
    halve_slice(share, collective() == Collective::allgather ? 32 : 16, 64_KiB);
    const Bytes part = std::max(share / shape_.ranks(), 1_B);
    std::int64_t together = 1;
    while (part * together * 2 <= step && together < shape_.ranks() / 2) together *= 2;
    call_.slices_ahead *= together;
    call_.post_time =
        std::max(call_.post_time / together, std::min(call_.post_time, kPatTimePerPart));
  }

  void plan_sends() {
    const bool is_wide = shape_.islands() > 1;
    const std::int64_t bytes =
        divide_up(size().count(), has_parts(collective()) ? shape_.ranks() : 1);
    const std::int64_t chunk = graphs_.send_chunk.count();

    // A peer begins with its share of the group's channels, and takes more if its parts are long.
    std::int64_t channels = graphs_.send_channels_per_peer;
    while (channels > 1 && channels * shape_.ranks() > graphs_.send_channels) channels /= 2;
    channels = std::min(channels, divide_up(bytes, is_wide ? chunk / 2 : chunk / 8));
    while (divide_up(bytes, channels) > (is_wide ? chunk : 32 * chunk) &&
           2 * channels <= graphs_.send_channels_per_peer) {
      channels *= 2;
    }
    call_.channels = channels;

    // Connections through the network have no buffers for LL.
    const bool takes_ll = !is_wide && Bytes{bytes} <= kLargestLlSend * channels;
    take(&kDirect, method_.protocol.value_or(takes_ll ? Protocol::ll : Protocol::simple));
    std::int64_t divisor = 1;
    if (is_wide && bytes < 8 * chunk) divisor = bytes < chunk ? 4 : 2;
    call_.slice = std::min(call_.slice, Bytes{chunk / divisor});
  }

  void plan_custom(const CustomAlgorithm& custom) {
    take(&kCustom, method_.protocol.value_or(custom.protocol));
    call_.channels = 1;
    // With room for a whole loop, an algorithm that has no cycle cannot stall on its buffers.
    call_.slices_ahead = std::max(call_.slices_ahead, custom.most_receives());
  }

  const Shape& shape_;
  const Graphs& graphs_;
  const Method& method_;
  Call call_;
};

}  // namespace

Call plan_call(const Request& request, const Shape& shape, const Graphs& graphs,
               const Method& method) {
  return Tuner{request, shape, graphs, method}.plan();
}

}  // namespace fabricsim::traffic
