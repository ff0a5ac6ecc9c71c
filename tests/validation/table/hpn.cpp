// Against Figure 17 of Qian et al., "Alibaba HPN", SIGCOMM 2024, which measures one job of 448 GPUs
// on rails and on ToR. The values are read from its bars, to about 1% of the axis. Nothing in the
// model is tuned to them.
#include <fmt/format.h>

#include <array>

#include "sim/base/format.h"
#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

// The paper's NCCL is 2.18.3, whose source differs from 2.30's in three ways that matter here. It
// does not cap the chunks of NVLS. It counts 20 GB/s for an NVLink, so that its rings have no
// reason to cross NICs. And it marks LL128 down to 0.7 with one GPU a server, which leaves Simple.
constexpr std::string_view kServers =
    "profile: [roce, h800]\nrecord_causes: false\nnccl: {nvls_chunk: 512KiB, cross_nic: false}\n"
    "fabric: {servers: 56, leaf_downlinks: 128, link: {rate: 200Gbps}, uplink: {rate: 400Gbps}}\n";

// A fabric is a wiring, and a way to use a NIC's two links. HPN (Figure 21) has rails and two
// planes. DCN+ (Figure 20) has ToR and bonded links.
const testing::Sets kRails{"fabric.wiring=rail", "fabric.leaf_uplinks=60"};
const testing::Sets kTor{"fabric.wiring=tor", "fabric.leaf_uplinks=64"};
const testing::Sets kTwoPlanes{"fabric.planes=2", "fabric.spines=4"};
const testing::Sets kBondedInTurn{"fabric.dual_tor=true", "fabric.spines=8"};
const testing::Sets kBondedByHash{"fabric.dual_tor=true", "fabric.spines=8", "fabric.bonding=hash"};

struct Test {
  std::string_view name;
  std::string_view job;
  // In GB/s, at each of kHpnSizes.
  std::array<double, 3> on_rails;
  std::array<double, 3> on_tor;
};

constexpr std::array kHpnSizes{256_MiB, 1024_MiB, 4096_MiB};
constexpr Test kAllReduce{
    "AllReduce", "algorithm: nvls", {146.7, 183.1, 206.9}, {125.5, 126.7, 129.1}};
constexpr Test kAllGather{
    "AllGather", "collective: allgather", {89.6, 144.1, 147.8}, {68.7, 137.5, 140.6}};
constexpr Test kSameRank{"same-rank AllReduce",
                         "group: same-rank, protocol: simple",
                         {48.7, 49.1, 49.5},
                         {18.7, 22.0, 22.0}};

double busbw(const Test& test, Bytes size, std::initializer_list<testing::Sets> parts) {
  testing::Sets sets;
  for (const testing::Sets& part : parts) sets.insert(sets.end(), part.begin(), part.end());
  const scenarios::JobOutcome job =
      testing::run(fmt::format("{}jobs: [{{size: {}B, {}}}]", kServers, size.count(), test.job),
                   sets)
          .jobs.at(0);
  return size.real() / 1000 * testing::collective_of(job).bus_factor /
         testing::microseconds(job.collective_times.at(0));
}

Row on_rails(const Test& test, std::size_t size) {
  return within(fmt::format("rails, {} of {}", test.name, readable(kHpnSizes[size])),
                test.on_rails[size], busbw(test, kHpnSizes[size], {kRails, kTwoPlanes}), 10);
}

// Returns the mean over three draws of the hashes and the order, at 256 MiB.
Row drawn(const Test& test, std::string_view what, const testing::Sets& wiring,
          const testing::Sets& links, const testing::Sets& others) {
  double sum = 0;
  for (const std::string seed : {"seed=1", "seed=2", "seed=3"}) {
    sum += busbw(test, kHpnSizes[0], {wiring, links, others, {seed}});
  }
  return trend(fmt::format("{}: {}", test.name, what),
               (&wiring == &kTor ? test.on_tor : test.on_rails)[0], sum / 3);
}

}  // namespace

Rows hpn_rails_at_256_mib() {
  return {known_miss(on_rails(kAllReduce, 0)), known_miss(on_rails(kAllGather, 0)),
          on_rails(kSameRank, 0)};
}

Rows hpn_rails_large() {
  return {on_rails(kAllReduce, 1), on_rails(kAllReduce, 2),
          on_rails(kAllGather, 1), known_miss(on_rails(kAllGather, 2)),
          on_rails(kSameRank, 1),  on_rails(kSameRank, 2)};
}

Rows hpn_tor() {
  const testing::Sets shuffled{"jobs.0.rank_order=shuffled"};
  return {drawn(kSameRank, "rails, two planes, shuffled", kRails, kTwoPlanes, shuffled),
          drawn(kSameRank, "ToR, two planes, in order", kTor, kTwoPlanes, {}),
          drawn(kSameRank, "ToR, two planes, shuffled", kTor, kTwoPlanes, shuffled),
          drawn(kSameRank, "ToR, bonded in turn, in order", kTor, kBondedInTurn, {}),
          drawn(kSameRank, "ToR, bonded in turn, shuffled", kTor, kBondedInTurn, shuffled),
          drawn(kSameRank, "ToR, bonded by hash, in order", kTor, kBondedByHash, {}),
          drawn(kSameRank, "ToR, bonded by hash, shuffled", kTor, kBondedByHash, shuffled),
          drawn(kSameRank, "ToR, bonded in turn, in order, 8 queue pairs", kTor, kBondedInTurn,
                {"transport.queue_pairs=8"}),
          drawn(kAllReduce, "ToR, bonded in turn, in order", kTor, kBondedInTurn, {}),
          drawn(kAllGather, "ToR, bonded in turn, in order", kTor, kBondedInTurn, {})};
}

}  // namespace fabricsim::validation
