#include "traffic/collectives/cost_model.h"

#include <algorithm>
#include <array>
#include <bit>

#include "traffic/collectives/algorithms/all.h"

namespace fabricsim::traffic {
namespace {

// Delays are in microseconds, and listed by Protocol.
using ByProtocol = std::array<double, kProtocolNames.size()>;
struct Delays {
  ByProtocol base;
  ByProtocol scale_up_hop;
  ByProtocol network_hop;
};
constexpr Delays kRingDelays{
    .base = {6.6, 14, 8.4}, .scale_up_hop = {0.6, 1.9, 3.4}, .network_hop = {2.7, 4, 14}};
constexpr Delays kTreeDelays{
    .base = {6.8, 14, 8.4}, .scale_up_hop = {0.6, 1.25, 4}, .network_hop = {5, 8.5, 14}};
constexpr ByProtocol kLeastHopOfWideRing{1, 1, 3};
constexpr double kNvlsDelay = 25;
constexpr double kNvlsNetworkHop = 20.9;

// The percentage of its bandwidth that a tree reaches, by Protocol, at 64 B, 128 B and so on.
constexpr std::array<std::array<int, 23>, kProtocolNames.size()> kTreePercent{
    {{100, 100, 100, 100, 90, 80, 70, 70,  70,  70,  60, 50,
      40,  40,  50,  60,  70, 80, 90, 100, 100, 100, 100},
     {100, 100, 100, 100, 100, 90, 80, 80, 80, 70,  60, 60,
      60,  60,  60,  60,  80,  90, 90, 90, 90, 100, 100},
     {90, 90, 90, 90, 90, 90, 90, 80, 70, 60, 60, 50, 50, 50, 50, 60, 70, 80, 70, 70, 80, 90, 90}}};

// Bandwidths are in bytes per us.
constexpr double kGBps = 1000;
constexpr double kBitsPerSecond = 1 / 8e6;

class Estimate {
 public:
  Estimate(const Request& request, Protocol protocol, const Shape& shape, const Method& method)
      : request_{request},
        protocol_{protocol},
        index_{static_cast<std::size_t>(protocol)},
        ranks_{static_cast<double>(shape.ranks())},
        islands_{static_cast<double>(shape.islands())},
        tree_depth_{static_cast<double>(std::bit_width(shape.islands()) - 1)},
        scale_up_{method.hardware.scale_up.rate.real() * kBitsPerSecond},
        ring_scale_up_{scale_up_limit(shape, method) * kBitsPerSecond},
        in_switch_{method.hardware.scale_up.reduction_rate().real() * kBitsPerSecond},
        nics_{method.hardware.nic_payload_bits_per_second * kBitsPerSecond * ranks_ / islands_} {}

  [[nodiscard]] double ring() const {
    const bool reduces_all = request_.collective == Collective::allreduce;
    const double bandwidth =
        ByProtocol{std::min(bus() / 2, ll_limit()), 0.92 * bus(), bus()}[index_];
    const double sending = request_.size.real() *
                           bus_factor(request_.collective, static_cast<std::int64_t>(ranks_)) /
                           bandwidth;
    double near = kRingDelays.scale_up_hop[index_];
    const double far = (ranks_ == islands_ ? kTreeDelays : kRingDelays).network_hop[index_];
    if (!reduces_all && !has_parts(request_.collective)) {
      return kRingDelays.base[index_] + (islands_ > 1 ? far : near) + sending;
    }
    if (islands_ > 1) near = std::max(near, kLeastHopOfWideRing[index_]);
    const double lap = ((ranks_ - islands_) * near) + ((islands_ - 1) * far);
    const double plateau = reduces_all && islands_ > 1 && protocol_ == Protocol::simple ? 1.4 : 1;
    return (plateau * (kRingDelays.base[index_] + (reduces_all ? 2 * lap : lap))) + sending;
  }

  [[nodiscard]] double tree() const {
    const double full = 0.92 * bus();
    double bandwidth = ByProtocol{std::min(full / 3.8, ll_limit()),
                                  full * (islands_ > 1 ? 120.0 / 128 : 7.0 / 9), full}[index_];
    // NCCL's ceilings per channel, for Ampere and Hopper, come to about these shares.
    if (islands_ > 2) {
      bandwidth = std::min(bandwidth, (protocol_ == Protocol::ll128 ? 0.65 : 0.75) * bus());
    }
    const std::size_t doublings = std::bit_width<std::uint64_t>(request_.size.count() / 128);
    if (doublings < kTreePercent[index_].size()) {
      bandwidth *= kTreePercent[index_][doublings] / 100.0;
    }
    const double climb = (((ranks_ / islands_) - 1) * kTreeDelays.scale_up_hop[index_]) +
                         (tree_depth_ * kTreeDelays.network_hop[index_]);
    return kTreeDelays.base[index_] + (2 * climb) + (2 * request_.size.real() / bandwidth);
  }

  [[nodiscard]] double nvls() const {
    // NCCL reckons with no more than a sixth of the scale-up rate for each GPU of an island.
    double bandwidth =
        std::min(2 * in_switch_ * (1 - (islands_ / ranks_)), scale_up_ / 6 * ranks_ / islands_);
    // Between two islands a tree sends the data once each way, and else twice.
    if (islands_ > 1) bandwidth = std::min(bandwidth, islands_ == 2 ? 2 * nics_ : 0.92 * nics_);
    return kNvlsDelay + (2 * tree_depth_ * kNvlsNetworkHop) +
           (request_.size.real() * 2 * (1 - (1 / ranks_)) / bandwidth);
  }

 private:
  [[nodiscard]] double bus() const {
    if (islands_ == 1) return scale_up_;
    return ranks_ == islands_ ? nics_ : std::min(ring_scale_up_, nics_);
  }
  // In one island, NCCL's figures for Ampere, Hopper and Blackwell are all near this share.
  [[nodiscard]] double ll_limit() const {
    if (islands_ == 1) return 0.38 * scale_up_;
    return (islands_ == 2 ? 39 : 20.4) * kGBps;
  }

  Request request_;
  Protocol protocol_;
  std::size_t index_;
  double ranks_;
  double islands_;
  double tree_depth_;
  double scale_up_;
  double ring_scale_up_;
  double in_switch_;
  double nics_;  // The bandwidth of one island's NICs.
};

}  // namespace

double nccl_estimate(const Request& request, const Algorithm* algorithm, Protocol protocol,
                     const Shape& shape, const Method& method) {
  const Estimate estimate{request, protocol, shape, method};
  if (algorithm == &kNvls) return estimate.nvls();
  // NCCL lacks our other algorithms. The tree's estimate picks their protocol, since they too have
  // fewer steps than a ring.
  return algorithm == &kRing ? estimate.ring() : estimate.tree();
}

}  // namespace fabricsim::traffic
