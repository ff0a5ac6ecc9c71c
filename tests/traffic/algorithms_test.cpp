// Each algorithm is right as an algorithm, and is laid out as NCCL lays it out.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <deque>
#include <numeric>
#include <set>

#include "tests/traffic/replay.h"
#include "traffic/collectives/algorithms/all.h"
#include "traffic/collectives/planner.h"

namespace fabricsim::traffic {
namespace {

using Medium = Channel::Medium;
Method method_with(const Algorithm* algorithm, std::optional<Protocol> protocol) {
  Method method;
  method.algorithm = algorithm;
  method.protocol = protocol;
  method.nccl.buffer = 4_KiB;  // So that small sizes already take several loops.
  method.relays = Relays::in_group;
  method.hardware = {.nic_rate = 400_Gbps,
                     .nic_payload_bits_per_second = 392e9,
                     .nic_to_nic = 2_us,
                     .scale_up = {.rate = 2936_Gbps, .latency = 1_us, .reduction = 0.85}};
  return method;
}

// Each island is a server with a NIC per GPU. For SHARP, two servers share a leaf under one spine.
Shape islands_of(const std::vector<int>& sizes, bool has_sharp = false) {
  std::vector<Gpu> gpus;
  sim::AggregationTree tree{.nodes = {{}}, .parents = {0}, .leaves = {}};
  for (std::uint32_t island = 0; island < sizes.size(); ++island) {
    for (std::uint32_t rail = 0; std::cmp_less(rail, sizes[island]); ++rail) {
      const auto id = static_cast<std::uint32_t>(gpus.size());
      gpus.push_back({.id = id, .nic = id, .server = island, .domain = island, .rail = rail});
    }
    if (island % 2 == 0) {
      tree.nodes.emplace_back();
      tree.parents.push_back(0);
    }
    tree.leaves.push_back(1 + (island / 2));
  }
  Shape shape{gpus};
  for (Rank nic = 0; has_sharp && sizes.size() > 1 && nic < shape.most_nics(); ++nic) {
    shape.add_switch_trees({&tree, 1});
  }
  return shape;
}

// The first ranks' parts are a byte longer if the size does not divide.
Rank owner_of(std::int64_t place, std::int64_t size, Rank ranks) {
  const std::int64_t in_longer = size % ranks * ((size / ranks) + 1);
  return place < in_longer ? place / ((size / ranks) + 1)
                           : (size % ranks) + ((place - in_longer) / (size / ranks));
}

// What the definition of the collective says that a rank holds at a place, if it says anything.
std::optional<std::uint64_t> expected_at(const Request& request, Rank ranks, Rank rank,
                                         std::int64_t place) {
  const Rank owner = owner_of(place, request.size.count(), ranks);
  if (request.collective == Collective::allgather) return original(owner, place);
  if (request.collective == Collective::broadcast) return original(0, place);
  if (request.collective == Collective::reducescatter && rank != owner) return std::nullopt;
  if (request.collective == Collective::reduce && rank != 0) return std::nullopt;
  std::uint64_t sum = 0;
  for (Rank each = 0; each < ranks; ++each) sum += original(each, place);
  return sum;
}

bool is_sent(Collective collective, Rank ranks, Rank from, Rank to, Rank owner) {
  if (from == to) return false;
  if (collective == Collective::alltoall) return owner == to;
  if (collective == Collective::scatter) return from == 0 && owner == to;
  if (collective == Collective::gather) return to == 0 && owner == from;
  return to == (from + 1) % ranks && (collective == Collective::sendrecv || from == 0);
}

void expect_right(const Request& request, const CallPlan& plan, Rank ranks) {
  const Replay replay{plan, ranks};
  const std::int64_t size = request.size.count();
  for (Rank rank = 0; rank < ranks; ++rank) {
    std::multiset<std::uint64_t> due;
    for (std::int64_t place = 0; place < size; ++place) {
      if (plan.call.algorithm != &kDirect) {
        const std::uint64_t held = replay.data_of(rank)[place];
        ASSERT_EQ(held, expected_at(request, ranks, rank, place).value_or(held))
            << "rank " << rank << ", byte " << place;
        continue;
      }
      for (Rank from = 0; from < ranks; ++from) {
        if (is_sent(request.collective, ranks, from, rank, owner_of(place, size, ranks))) {
          due.insert(original(from, place));
        }
      }
    }
    ASSERT_EQ(replay.received_by(rank), due) << "rank " << rank;
  }
  EXPECT_NEAR(plan.volume.through_nics + plan.volume.through_scale_up, replay.bytes_sent(), 0.01);
}

struct Way {
  Collective collective;
  const Algorithm* algorithm = &kRing;
};

using OnSymbolicData = ::testing::TestWithParam<Way>;

TEST_P(OnSymbolicData, EveryRankEndsWithWhatItShould) {
  const std::vector<std::vector<int>> shapes{
      {1},       {2},       {1, 1},          {1, 1, 1},          {7},
      {2, 2, 2}, {4, 4, 4}, {3, 1, 2, 4, 1}, std::vector(13, 1), std::vector(8, 1)};
  for (const std::vector<int>& sizes : shapes) {
    for (const auto& [size, protocol] : {std::pair{1_B, Protocol::simple},
                                         {17_B, Protocol::ll},
                                         {1000_B, Protocol::ll128},
                                         {13'331_B, Protocol::ll},
                                         {20'011_B, Protocol::simple}}) {
      SCOPED_TRACE(fmt::format("islands of {}, {} B, {}", fmt::join(sizes, " "), size.count(),
                               name_of(protocol)));
      const bool is_direct = GetParam().collective == Collective::alltoall ||
                             GetParam().collective >= Collective::gather ||
                             GetParam().collective == Collective::sendrecv;
      const Request request{.collective = GetParam().collective,
                            .size = is_direct ? std::min(size, 3001_B) : size};
      Planner planner{method_with(GetParam().algorithm, protocol)};
      const Shape& shape = planner.keep(islands_of(sizes, GetParam().algorithm == &kSharp));
      expect_right(request, planner.plan(request, shape), shape.ranks());
    }
  }
}

TEST_P(OnSymbolicData, SoTooOnRingsThatCrossNics) {
  Method method = method_with(GetParam().algorithm, Protocol::simple);
  method.nccl.cross_nic = true;
  method.hardware.scale_up.rate = 100_Gbps;
  Planner planner{method};
  const Request request{.collective = GetParam().collective, .size = 1001_B};
  const Shape& shape = planner.keep(islands_of({4, 4}));
  expect_right(request, planner.plan(request, shape), shape.ranks());
}

TEST_P(OnSymbolicData, SoTooOnSeveralChannels) {
  Planner planner{method_with(GetParam().algorithm, Protocol::simple)};
  const Request request{.collective = GetParam().collective, .size = 140'003_B};
  const bool is_shift =
      request.collective == Collective::sendrecv || request.collective == Collective::send;
  const Shape& shape = planner.keep(islands_of(is_shift ? std::vector{1, 1} : std::vector{2, 1}));
  const CallPlan& plan = planner.plan(request, shape);
  if (plan.call.algorithm != &kDirect || is_shift) {
    EXPECT_GT(plan.channels.size(), 1);
  }
  expect_right(request, plan, shape.ranks());
}

// Every algorithm, for each collective that it serves.
std::vector<Way> all_ways() {
  std::vector<Way> ways;
  for (const Algorithm* algorithm : named_algorithms()) {
    for (std::size_t number = 0; number <= kPublicCollectiveNames.size(); ++number) {
      const auto collective = static_cast<Collective>(number);
      if (algorithm->serves(collective)) ways.push_back({collective, algorithm});
    }
  }
  return ways;
}

INSTANTIATE_TEST_SUITE_P(Algorithms, OnSymbolicData, ::testing::ValuesIn(all_ways()),
                         [](const auto& each) {
                           return fmt::format("{}{}", name_of(each.param.collective), each.index);
                         });

class Layout : public ::testing::Test {
 protected:
  const CallPlan& plan(Method method, const std::vector<int>& islands, Bytes size,
                       Collective collective = Collective::allreduce) {
    method.nccl.buffer = 4_MiB;
    Planner& planner = planners_.emplace_back(std::move(method));
    return planner.plan({.collective = collective, .size = size},
                        planner.keep(islands_of(islands)));
  }

 private:
  std::deque<Planner> planners_;
};

TEST_F(Layout, RingsAndTreesLeaveEachServerOnceAndStayOnOneRail) {
  for (const Algorithm* const algorithm : {&kRing, &kTree, &kHierarchical}) {
    const CallPlan& made = plan(method_with(algorithm, Protocol::simple), {8, 8, 8}, 1024_MiB);
    ASSERT_EQ(made.channels.size(), 16);
    std::vector<int> channels_on_rail(8);
    for (const Channel* channel : made.channels) {
      std::multiset<Rank> rails;
      for (const Channel::Link& link : channel->links()) {
        if (link.medium == Medium::network) {
          rails.insert({link.exit % 8, channel->workers()[link.receiver].rank % 8});
        }
      }
      // Three links round, or two each way.
      const std::size_t links = algorithm == &kRing || algorithm == &kHierarchical ? 3 : 4;
      ASSERT_EQ(rails.count(*rails.begin()), 2 * links);
      ASSERT_EQ(rails.size(), 2 * links);
      ++channels_on_rail[*rails.begin()];
    }
    EXPECT_THAT(channels_on_rail, ::testing::Each(2));
  }
}

TEST_F(Layout, InTheDoubleTreeNoServerOfAnEvenNumberSendsMoreThanTwiceTheData) {
  for (const int servers : {2, 6, 14, 32}) {
    const CallPlan& made =
        plan(method_with(&kTree, Protocol::simple), std::vector(servers, 1), 64_MiB);
    std::vector<double> sent(servers);
    for (const Channel* channel : made.channels) {
      for (std::uint32_t link = 0; link < channel->links().size(); ++link) {
        sent[channel->links()[link].exit] += channel->load(made.call, link);
      }
    }
    EXPECT_EQ(std::ranges::max(sent), (servers == 2 ? 1 : 2) * (64_MiB).real()) << servers;
  }
}

TEST_F(Layout, SlicesAndChannelsAreNccls) {
  const auto call = [&](Protocol protocol, Bytes size) {
    return plan(method_with(&kRing, protocol), {1, 1, 1}, size).call;
  };
  EXPECT_EQ(call(Protocol::simple, 64_MiB).slice, 1_MiB);
  EXPECT_EQ(call(Protocol::ll128, 64_MiB).slice, 576'000_B);
  EXPECT_EQ(call(Protocol::ll, 64_MiB).slice, 32_KiB);
  EXPECT_EQ(call(Protocol::simple, 64_MiB).channels, 2);
  EXPECT_EQ(call(Protocol::simple, 1_KiB).channels, 1);
  EXPECT_EQ(plan(method_with({}, {}), {8, 8}, 64_MiB, Collective::alltoall).call.slice, 128_KiB);
}

TEST_F(Layout, EveryHeadOfNvlsRunsAllSixteenChannels) {
  const CallPlan& made = plan(method_with(&kNvls, {}), {8, 8, 8, 8}, 1024_MiB);
  EXPECT_EQ(made.call.slice, 64_KiB);
  ASSERT_EQ(made.channels.size(), 16);
  for (const Channel* channel : made.channels) {
    // Eight trees of three edges, both ways.
    EXPECT_EQ(std::ranges::count(channel->links(), Medium::network, &Channel::Link::medium),
              8 * 3 * 2);
  }
}

TEST_F(Layout, ASkewedAllToAllFollowsZipfsLaw) {
  Method method = method_with({}, Protocol::simple);
  method.skew = 1;
  // The shares are 12, 6, 4 and 3 in 25, and each rank gets its share from the three others.
  const CallPlan& made = plan(method, {1, 1, 1, 1}, 2500_B, Collective::alltoall);
  const Replay replay{made, 4};
  std::vector<std::size_t> received(4);
  for (Rank rank = 0; rank < 4; ++rank) received[rank] = replay.received_by(rank).size();
  EXPECT_THAT(received, ::testing::UnorderedElementsAre(3600, 1800, 1200, 900));
}

}  // namespace
}  // namespace fabricsim::traffic
