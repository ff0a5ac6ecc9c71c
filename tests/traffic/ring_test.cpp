#include <gmock/gmock.h>

#include <deque>
#include <numeric>
#include <set>

#include "traffic/placement.h"
#include "traffic/ring_schedule.h"
#include "traffic/rings.h"

namespace fabricsim::traffic {
namespace {

using Medium = sim::Connection::Medium;

// Replays a schedule on data in which each byte is the set of ranks that have been summed into it.
class SymbolicRing {
 public:
  SymbolicRing(Bytes size, int ranks) : schedule_{size, ranks, 4_KiB}, ranks_(ranks) {
    for (int rank = 0; rank < ranks; ++rank) ranks_[rank].data.assign(size.count(), 1U << rank);
    for (std::int64_t operation = 0; operation < schedule_.operations(); ++operation) {
      for (int rank = 0; rank < ranks; ++rank) perform(rank, schedule_.operation(operation));
    }
  }

  [[nodiscard]] bool everyone_has_the_sum() const {
    const unsigned all = (1U << ranks_.size()) - 1;
    return std::ranges::all_of(ranks_, [&](const Rank& rank) {
      return rank.inbox.empty() && std::ranges::count(rank.data, all) == std::ssize(rank.data);
    });
  }
  [[nodiscard]] Bytes sent() const { return sent_; }

 private:
  struct Slice {
    RingSchedule::Extent extent;
    std::vector<unsigned> data;
  };
  struct Rank {
    std::vector<unsigned> data;
    std::deque<Slice> inbox;
    std::int64_t slices_sent = 0;
  };

  void perform(int id, RingSchedule::Operation operation) {
    Rank& rank = ranks_[id];
    std::optional<Bytes> received_offset;
    if (operation.receives) {
      ASSERT_FALSE(rank.inbox.empty());
      const Slice& slice = rank.inbox.front();
      for (std::size_t i = 0; i < slice.data.size(); ++i) {
        rank.data[slice.extent.offset.count() + i] |= slice.data[i];
      }
      received_offset = slice.extent.offset;
      rank.inbox.pop_front();
    }
    if (!operation.sends) return;
    Slice slice{.extent = schedule_.extent(id, rank.slices_sent++), .data = {}};
    EXPECT_EQ(slice.extent.offset, received_offset.value_or(slice.extent.offset));
    for (int i = 0; i < slice.extent.size.count(); ++i) {
      slice.data.push_back(rank.data.at(slice.extent.offset.count() + i));
    }
    sent_ += slice.extent.size;
    ranks_[(id + 1) % ranks_.size()].inbox.push_back(slice);
  }

  RingSchedule schedule_;
  std::vector<Rank> ranks_;
  Bytes sent_;
};

TEST(RingSchedule, IsAnAllReduceForAnyRanksAndSize) {
  for (const int ranks : {1, 2, 3, 7, 16}) {
    for (const Bytes size : {1_B, 17_B, 1000_B, 4_KiB, 33'333_B}) {
      const SymbolicRing ring{size, ranks};
      EXPECT_TRUE(ring.everyone_has_the_sum()) << ranks << " ranks, " << size.count() << " B";
      EXPECT_EQ(ring.sent(), size * 2 * (ranks - 1));
    }
  }
}

TEST(RingSchedule, LargeSizesUseNcclsSlicesOfOneMebibyte) {
  const RingSchedule schedule{64_MiB, 4, 4_MiB};
  EXPECT_EQ(schedule.slices(), 2 * 3 * 16);
  for (std::int64_t slice = 0; slice < schedule.slices(); ++slice) {
    EXPECT_EQ(schedule.extent(1, slice).size, 1_MiB);
  }
}

std::vector<Member> servers_of_eight(std::uint32_t count, std::uint32_t per_domain) {
  std::vector<Member> members(count);
  for (std::uint32_t id = 0; id < count; ++id) members[id] = {id, id / per_domain, 8 * id, 8};
  return members;
}

TEST(Rings, AChannelVisitsEveryGpuAndStaysOnOneRail) {
  const Group group = form_groups(servers_of_eight(3, 1), Grouping::all).at(0);
  ASSERT_EQ(channel_count(group, 1024_MiB, {}), 16);
  for (unsigned channel = 0; channel < 16; ++channel) {
    const std::vector<sim::Connection> ring = ring_of(group, channel);
    std::set<sim::NicId> visited;
    for (std::size_t i = 0; i < ring.size(); ++i) {
      visited.insert(ring[i].source);
      EXPECT_EQ(ring[i].destination, ring[(i + 1) % ring.size()].source);
      if (ring[i].medium == Medium::scale_up) continue;
      EXPECT_EQ(ring[i].exit % 8, channel % 8);
      EXPECT_EQ(ring[i].destination % 8, channel % 8);
    }
    EXPECT_EQ(visited.size(), 24);
    EXPECT_EQ(std::ranges::count(ring, Medium::network, &sim::Connection::medium), 3);
  }
}

TEST(Rings, SameRankMakesAGroupPerPosition) {
  const std::vector<Group> groups = form_groups(servers_of_eight(3, 1), Grouping::same_rank);
  ASSERT_EQ(groups.size(), 8);
  EXPECT_EQ(groups[5], (Group{{5}, {13}, {21}}));
  EXPECT_EQ(channel_count(groups[5], 1024_MiB, {}), 2);
  EXPECT_EQ(channel_count(groups[5], 1_KiB, {}), 1);
  EXPECT_EQ(channel_count(groups[5], 1024_MiB, 5), 5);
}

TEST(Rings, OnlyLeavingAScaleUpDomainTakesTheNetwork) {
  const Group group = form_groups(servers_of_eight(6, 3), Grouping::all).at(0);
  EXPECT_EQ(std::ranges::count(ring_of(group, 11), Medium::network, &sim::Connection::medium), 2);
}

TEST(Placement, RandomPicksEachServerEquallyOften) {
  std::vector<sim::NodeId> free(10);
  std::iota(free.begin(), free.end(), 0);
  EXPECT_THAT(place(free, 3, Placement::packed, 1, 0), ::testing::ElementsAre(0, 1, 2));
  std::vector<double> picked(10);
  for (std::uint64_t seed = 0; seed < 10'000; ++seed) {
    for (const sim::NodeId server : place(free, 3, Placement::random, seed, 0)) ++picked[server];
  }
  EXPECT_THAT(picked, ::testing::Each(::testing::DoubleNear(3000, 200)));
}

std::vector<sim::NodeId> shuffled_ring(std::uint32_t servers, std::uint32_t per_domain,
                                       std::uint64_t seed) {
  std::vector<sim::NodeId> ring(servers);
  std::iota(ring.begin(), ring.end(), 0);
  std::vector<Member> members(servers);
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
