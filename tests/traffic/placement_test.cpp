// Which servers a job gets, and in what order.
#include "traffic/placement.h"

#include <gmock/gmock.h>

#include <numeric>

namespace fabricsim::traffic {
namespace {

TEST(Placement, RandomPicksEachServerEquallyOften) {
  std::vector<sim::NodeId> free(10);
  std::iota(free.begin(), free.end(), 0);
  std::vector<double> picked(10);
  for (std::uint64_t seed = 0; seed < 10'000; ++seed) {
    for (const sim::NodeId server : place_at_random(free, 3, seed, 0)) ++picked[server];
  }
  EXPECT_THAT(picked, ::testing::Each(::testing::DoubleNear(3000, 200)));
}

std::vector<sim::NodeId> shuffled_ring(std::uint32_t servers, std::uint32_t per_domain,
                                       std::uint64_t seed) {
  std::vector<sim::NodeId> ring(servers);
  std::iota(ring.begin(), ring.end(), 0);
  std::vector<JobServer> members(servers);
  for (const sim::NodeId server : ring) members[server].domain = server / per_domain;
  order_ranks(ring, RankOrder::shuffled, seed, 0, members);
  return ring;
}

TEST(Placement, AShuffledRingVisitsEachScaleUpDomainOnce) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    const std::vector<sim::NodeId> ring = shuffled_ring(9, 3, seed);
    for (std::size_t i = 0; i < 9; ++i) EXPECT_EQ(ring[i] / 3, ring[i / 3 * 3] / 3);
  }
}

TEST(Placement, AShuffledRingLeavesTheLeafAsOftenAsChanceHasIt) {
  // Of N = 32 servers with m = 4 to a leaf, (N - m) / (N - 1) of the neighbours are elsewhere.
  double leaving = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    const std::vector<sim::NodeId> ring = shuffled_ring(32, 1, seed);
    for (std::size_t i = 0; i < 32; ++i) leaving += ring[i] / 4 != ring[(i + 1) % 32] / 4 ? 1 : 0;
  }
  EXPECT_NEAR(leaving / 2000 / 32, 28.0 / 31, 0.005);
}

}  // namespace
}  // namespace fabricsim::traffic
