#include "traffic/collectives/cost_model.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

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
constexpr double kNvlsDelay = 25;
// From this size of island, NCCL's search ends with rings in several orders.
constexpr double kRanksInSeveralOrders = 32;

// The percentage of its bandwidth that a tree reaches, by Protocol, at 64 B, 128 B and so on.
constexpr std::array<std::array<int, 24>, kProtocolNames.size()> kTreePercent{
    {{100, 100, 100, 100, 90, 80, 70, 70,  70,  70,  60,  50,
      40,  40,  50,  60,  70, 80, 90, 100, 100, 100, 100, 100},
     {100, 100, 100, 100, 100, 90, 80, 80, 80, 70,  60,  60,
      60,  60,  60,  60,  80,  90, 90, 90, 90, 100, 100, 100},
     {90, 90, 90, 90, 90, 90, 90, 80, 70, 60, 60, 50,
      50, 50, 50, 60, 70, 80, 70, 70, 80, 90, 90, 90}}};

// NCCL's ceilings on busbw, in GB/s. A list is for one island, for two, and for more.
using ByIslands = std::array<double, 3>;
struct Ceilings {
  double ll_within_island;  // For all channels together. The others are for one.
  double ll128_ring;
  ByIslands ll128_tree;
  ByIslands tree;
  ByIslands nvls_tree;
  double nvls_efficiency;
};
// By Architecture. An Ampere whose scale-up switch has been made to reduce has Hopper's efficiency.
constexpr std::array<Ceilings, 3> kCeilings{
    {{87.7, 20, {20, 20, 20}, {24, 23.6, 17.8}, {24, 23.6, 17.8}, 0.85},
     {141, 36.7, {36.7, 36.7, 29}, {38.7, 41.4, 36}, {0, 57.7, 45.5}, 0.85},
     {282, 40, {55.6, 31.67, 20}, {70, 42.8, 24}, {0, 96, 80}, 0.74}}};
constexpr ByIslands kLlCeilingWithAmd{0, 22.5, 19};
constexpr ByIslands kLlCeilingWithOthers{0, 39, 20.4};

class Estimate {
 public:
  Estimate(const Request& request, Protocol protocol, const Shape& shape, const Graphs& graphs,
           const NcclConfig& nccl)
      : request_{request},
        protocol_{protocol},
        graphs_{graphs},
        nccl_{nccl},
        ceilings_{kCeilings[static_cast<std::size_t>(tables_for(nccl))]},
        index_{static_cast<std::size_t>(protocol)},
        width_{std::min<std::size_t>(shape.islands(), 3) - 1},
        ranks_{static_cast<double>(shape.ranks())},
        islands_{static_cast<double>(shape.islands())},
        tree_depth_{static_cast<double>(std::bit_width(shape.islands()) - 1)},
        has_nic_per_gpu_{shape.most_nics() == shape.largest_island()} {}

  [[nodiscard]] double ring() const {
    const bool reduces_all = request_.collective == Collective::allreduce;
    const double full = bus(graphs_.ring);
    const double bandwidth =
        ByProtocol{std::min(full / 2, ll_ceiling()),
                   std::min(0.92 * full, count(graphs_.ring) * ceilings_.ll128_ring), full}[index_];
    const double sending =
        transfer(bandwidth / bus_factor(request_.collective, static_cast<std::int64_t>(ranks_)));
    const double base = kRingDelays.base[index_];
    double near = kRingDelays.scale_up_hop[index_];
    if (!reduces_all && !has_parts(request_.collective)) return chain() + sending;

    // Each step of a ring between islands waits for the CPU too.
    const double cpu = (nccl_.cpu == Cpu::amd ? 2 : 1) * (protocol_ == Protocol::simple ? 3 : 1);
    if (islands_ > 1) near = std::max(near, cpu);
    const double lap = ((ranks_ - islands_) * near) +
                       ((islands_ - 1) * network_hop(kRingDelays.network_hop[index_]));
    const bool has_plateau =
        reduces_all && islands_ > 1 && protocol_ == Protocol::simple &&
        request_.size.real() >= 64 * ranks_ * static_cast<double>(graphs_.channels);
    return ((has_plateau ? 1.4 : 1) * (base + (reduces_all ? 2 * lap : lap))) + sending;
  }

  [[nodiscard]] double tree() const {
    const double channels = count(graphs_.tree);
    const double full = std::min(0.92 * bus(graphs_.tree), channels * ceilings_.tree[width_]);
    double bandwidth = ByProtocol{std::min(full / 3.8, ll_ceiling()),
                                  std::min(full * (islands_ > 1 ? 120.0 / 128 : 7.0 / 9),
                                           channels * ceilings_.ll128_tree[width_]),
                                  full}[index_];
    // NCCL marks a tree down if one GPU handles all of an island's network traffic.
    const bool has_one_head =
        ranks_ == islands_ || (has_nic_per_gpu_ && tables_for(nccl_) != Architecture::ampere);
    if (islands_ > 1 && has_one_head) bandwidth *= 0.85;
    const double climb = (chain_length() * kTreeDelays.scale_up_hop[index_]) +
                         (tree_depth_ * kTreeDelays.network_hop[index_]);
    return kTreeDelays.base[index_] + (2 * climb) + transfer(bandwidth / 2 * tree_share(23));
  }

  [[nodiscard]] double nvls() const {
    return kNvlsDelay + (islands_ > 1 ? network_hop(18) : 0) + nvls_transfer(graphs_.nvls.inter);
  }

  [[nodiscard]] double nvls_tree() const {
    const double between =
        std::min(graphs_.nvls.inter * (islands_ == 2 ? 2 : 1), ceilings_.nvls_tree[width_]);
    const bool is_corrected = tables_for(nccl_) == Architecture::blackwell && nccl_.cpu != Cpu::arm;
    return kNvlsDelay + (2 * tree_depth_ * network_hop(20.9)) +
           (nvls_transfer(between) / (is_corrected ? tree_share(24) : 1));
  }

  [[nodiscard]] double sharp_chain() const {
    return (2 * chain_length() * 2.8) + network_hop(30) +
           transfer(count(graphs_.tree) * graphs_.tree.intra / 2);
  }

  [[nodiscard]] double pat() const {
    return 8 + (tree_depth_ * 14 / 3.5) + (ranks_ * 2.8) + transfer(0.75 * bus(graphs_.tree));
  }

 private:
  static double count(const Graph& graph) { return static_cast<double>(graph.channels); }

  [[nodiscard]] double bus(const Graph& graph) const {
    return count(graph) * (islands_ <= 2 ? graph.intra : graph.inter);
  }

  // Returns the time of the request at an algbw.
  [[nodiscard]] double transfer(double bandwidth) const {
    return request_.size.real() / (1000 * bandwidth);
  }

  [[nodiscard]] double nvls_transfer(double between_islands) const {
    const double heads = count(graphs_.nvls);
    const double within = 2 * graphs_.nvls.intra * ceilings_.nvls_efficiency * (heads - 1) / heads;
    return transfer(heads * std::min(within, between_islands) * ranks_ / (2 * (ranks_ - 1)));
  }

  // The latency of a Broadcast or a Reduce. NCCL counts a hop for each rank if its channels visit
  // an island's GPUs in different orders.
  [[nodiscard]] double chain() const {
    const double base = kRingDelays.base[index_];
    if (islands_ == 1 && ranks_ < kRanksInSeveralOrders) {
      return base + kRingDelays.scale_up_hop[index_];
    }
    if (islands_ == 1) {
      const Delays& delays = protocol_ == Protocol::simple ? kTreeDelays : kRingDelays;
      return base + (ranks_ * delays.scale_up_hop[index_]);
    }
    const bool is_one_order = graphs_.channels_per_run == 1 || ranks_ == islands_;
    return base + ((is_one_order ? 1 : ranks_) * kRingDelays.network_hop[index_]);
  }

  [[nodiscard]] double chain_length() const { return std::floor(ranks_ / islands_) - 1; }

  // With one GPU an island, nothing hides a hop, and it takes as long as a tree's.
  [[nodiscard]] double network_hop(double usual) const {
    return ranks_ == islands_ ? kTreeDelays.network_hop[index_] : usual;
  }

  [[nodiscard]] double ll_ceiling() const {
    if (islands_ == 1) return ceilings_.ll_within_island;
    return (nccl_.cpu == Cpu::amd ? kLlCeilingWithAmd : kLlCeilingWithOthers)[width_];
  }

  // Looks the request's size up among the first `sizes` of kTreePercent.
  [[nodiscard]] double tree_share(std::size_t sizes) const {
    const std::size_t doublings = std::bit_width<std::uint64_t>(request_.size.count() / 128);
    return doublings < sizes ? kTreePercent[index_][doublings] / 100.0 : 1;
  }

  Request request_;
  Protocol protocol_;
  const Graphs& graphs_;
  const NcclConfig& nccl_;
  const Ceilings& ceilings_;
  std::size_t index_;  // Into a ByProtocol.
  std::size_t width_;  // Into a ByIslands.
  double ranks_;
  double islands_;
  double tree_depth_;
  bool has_nic_per_gpu_;
};

}  // namespace

double nccl_estimate(const Request& request, const Algorithm* algorithm, Protocol protocol,
                     const Shape& shape, const Graphs& graphs, const NcclConfig& nccl) {
  const Estimate estimate{request, protocol, shape, graphs, nccl};
  if (algorithm == &kRing) return estimate.ring();
  if (algorithm == &kNvls || algorithm == &kNvlsSharp) return estimate.nvls();
  if (algorithm == &kNvlsTree) return estimate.nvls_tree();
  if (algorithm == &kSharp) return estimate.sharp_chain();
  if (algorithm == &kPat) return estimate.pat();
  // NCCL lacks our other algorithms. The tree's estimate picks their protocol, since they too have
  // fewer steps than a ring.
  return estimate.tree();
}

}  // namespace fabricsim::traffic
