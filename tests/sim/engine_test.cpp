#include <gtest/gtest.h>

#include <set>
#include <stdexcept>
#include <thread>

#include "sim/base/random.h"
#include "sim/engine/reference_executor.h"
#include "sim/engine/window_executor.h"

namespace fabricsim::sim {
namespace {

RandomStream random_for(std::uint64_t seed) { return {seed, Purpose::jitter, {}}; }
Time draw(RandomStream& random, Time bound) {
  return Time{static_cast<std::int64_t>(random.below(bound.count()))};
}

TEST(TimerQueue, PopsInTheOrderOfASortedSet) {
  RandomStream random = random_for(1);
  TimerQueue queue;
  std::set<std::pair<Time, TimerId>> expected;
  Time now = 1000_ms * 86'400;  // Beyond what a key can hold.
  queue.keep_up_with(now);
  for (int turn = 0; turn < 20'000; ++turn) {
    if (expected.empty() || random.below(100) < 50) {
      const std::pair timer{
          now + (draw(random, 100_ps) * (turn < 10'000 ? 1 : 100'000'000'000)),
          static_cast<TimerId>(random.below(std::numeric_limits<TimerId>::max() + 1))};
      if (expected.insert(timer).second) queue.push(timer.first, timer.second);
      continue;
    }
    now = queue.next_time();
    ASSERT_EQ(std::pair(now, queue.pop()), *expected.begin());
    expected.erase(expected.begin());
    queue.keep_up_with(now);
  }
}

TEST(InboxSorter, SortsEverySizeAndKeyWidth) {
  RandomStream random = random_for(2);
  for (const int key_bits : {11, 24, 27, 28, 32}) {
    InboxSorter sorter{key_bits};
    for (const int count : {0, 1, 23, 24, 99, 100, 65'535, 65'536}) {
      std::vector<Arrival<int>> inbox(count);
      for (auto& arrival : inbox) {
        arrival.key = static_cast<std::uint32_t>(random.below(1ULL << key_bits));
      }
      std::vector<std::uint32_t> keys;
      for (const auto entry : sorter.sort<int>(inbox, [](int /*packet*/) { return false; })) {
        keys.push_back(inbox[InboxSorter::position(entry)].key);
      }
      std::ranges::sort(inbox, {}, &Arrival<int>::key);
      EXPECT_TRUE(std::ranges::equal(keys, inbox, {}, {}, &Arrival<int>::key)) << count;
    }
  }
}

WindowPlan windows_for(const Lookahead& lookahead) {
  return plan_windows(lookahead, choose_window({&lookahead, 1}));
}

// Units in a circle, each coupled to the next.
Lookahead circle(const std::vector<Time>& latencies) {
  Lookahead lookahead{.units = latencies.size(), .most_inlets = 2, .couplings = {}};
  for (UnitId unit = 0; unit < latencies.size(); ++unit) {
    lookahead.couplings.push_back({unit, static_cast<UnitId>((unit + 1) % latencies.size()),
                                   latencies[unit], latencies[unit]});
  }
  return lookahead;
}

TEST(WindowPlan, OneShortLinkFormsAGroupAndLeavesTheWindowLong) {
  std::vector latencies(100, 1_us);
  latencies[7] = 5_ns;
  const WindowPlan plan = windows_for(circle(latencies));
  EXPECT_EQ(plan.window, 1_us);
  EXPECT_EQ(plan.groups, (std::vector<std::vector<UnitId>>{{7, 8}}));
}

TEST(DatedQueue, GivesItsContentsByTimeAndThenByRank) {
  DatedQueue<std::uint64_t> queue;
  std::set<std::pair<Time, std::uint64_t>> expected;
  RandomStream random = random_for(1);
  for (std::uint64_t rank = 5000; rank > 0; --rank) {
    const Time time{static_cast<std::int64_t>(random.below(20))};
    queue.push(time, rank, 3 * rank);
    expected.emplace(time, rank);
    while (!expected.empty() && (rank == 1 || random.below(5) < 2)) {
      const auto [first, its_rank] = expected.extract(expected.begin()).value();
      ASSERT_EQ(queue.first_time(), first);
      ASSERT_EQ(queue.pop().content, 3 * its_rank);
    }
  }
  EXPECT_EQ(queue.first_time(), kNever);
}

TEST(WindowPlan, EqualLinksAndControlEventsSetTheWindow) {
  Lookahead lookahead = circle(std::vector(10, 300_ns));
  EXPECT_EQ(windows_for(lookahead).window, 300_ns);
  lookahead.control_latency = 200_ns;
  EXPECT_EQ(windows_for(lookahead).window, 200_ns);
}

// A model that uses every kind of event at every distance, and folds all it sees into a hash.
struct Gossip {
  using Packet = std::uint64_t;
  using ControlEvent = std::uint64_t;

  struct Unit {
    UnitId self;
    UnitId next;
    Time latency;
    Time control_latency;
    std::uint64_t seen = 0;
    int budget = 300;
    Time last_sent{};
    bool timer_set = false;
    bool only_passes_on = false;
    bool throws = false;  // When its budget is spent.
    std::set<std::thread::id> threads{};

    void on_timer(auto& outbox, Time now, TimerId id) {
      timer_set = false;
      act(outbox, now, id);
    }
    void on_arrival(auto& outbox, Time now, Inlet /*inlet*/, Packet packet) {
      act(outbox, now, packet);
    }
    void on_control(auto& outbox, Time now, ControlEvent message) { act(outbox, now, message); }

    void act(auto& outbox, Time now, std::uint64_t what) {
      seen = fold(fold(seen, now.count()), what);
      threads.insert(std::this_thread::get_id());
      if (throws && budget == 0) throw std::overflow_error{"spent"};
      if (--budget < 0) return;
      RandomStream random = random_for(seen);
      // Coarse delays, so that ties are common.
      const auto delay = [&] {
        return 50_ns * static_cast<std::int64_t>(random.below(random.below(8) == 0 ? 3000 : 3));
      };
      last_sent = std::max(last_sent + 1_ps, now + latency + delay());
      outbox.send(last_sent, next, 0, seen, [](Packet& packet) { ++packet; });
      if (only_passes_on) return;
      if (random.below(3) == 0) outbox.post(now + delay(), self, seen);
      if (random.below(5) == 0) outbox.post(now + control_latency + delay(), 0, seen);
      if (!std::exchange(timer_set, true)) outbox.wake(now + delay(), 1);
    }
  };

  std::vector<Unit> units;
  void with_unit(UnitId id, const auto& function) { function(units[id]); }
};

Gossip gossip_in(Lookahead& lookahead) {
  lookahead.control_latency = 1_us;
  Gossip model;
  for (const Coupling& link : lookahead.couplings) {
    model.units.push_back({link.first, link.second, link.least, 1_us});
  }
  return model;
}

std::uint64_t gossip(Gossip& model, Time limit, auto&& executor) {
  for (const Gossip::Unit& unit : model.units) executor.seed(Time{}, unit.self, 0);
  executor.run_until(limit);
  std::uint64_t hash = fold(executor.last_event_time().count(), executor.next_time() ? 1 : 0);
  for (const Gossip::Unit& unit : model.units) hash = fold(hash, unit.seen);
  return hash;
}

TEST(WindowExecutor, GivesEachUnitTheEventsOfTheReferenceInTheSameOrder) {
  ThreadTeam team{Clock::duration{}};
  int plans_with_groups = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    RandomStream random = random_for(seed);
    std::vector<Time> latencies(2 + random.below(12));
    for (Time& latency : latencies) {
      latency = std::array{1_ns, 50_ns, 1_us, 1_us, 1_us, 100_us}[random.below(6)];
    }
    Lookahead lookahead = circle(latencies);
    const Gossip fresh = gossip_in(lookahead);
    const WindowPlan plan = windows_for(lookahead);
    plans_with_groups += plan.groups.empty() ? 0 : 1;
    const Time limit = seed % 2 == 0 ? kEndOfTime : draw(random, 30_us);
    Gossip model = fresh;
    const std::uint64_t expected = gossip(model, limit, ReferenceExecutor{model, latencies.size()});
    for (const Execution execution : {Execution{}, Execution::forced(2 + (seed / 2 % 5))}) {
      model = fresh;
      EXPECT_EQ(gossip(model, limit, WindowExecutor{model, plan, execution, team}), expected)
          << "seed " << seed << ", threads " << execution.threads;
    }
  }
  EXPECT_GT(plans_with_groups, 20);
}

std::size_t threads_used(Execution execution) {
  ThreadTeam team{Clock::duration{}};
  Lookahead lookahead = circle(std::vector(6, 1_us));
  Gossip model = gossip_in(lookahead);
  // Long enough for reviews, and with only one packet under way for each unit.
  for (Gossip::Unit& unit : model.units) {
    unit.budget = 20'000;
    unit.only_passes_on = true;
  }
  gossip(model, kEndOfTime, WindowExecutor{model, windows_for(lookahead), execution, team});
  std::set<std::thread::id> threads;
  for (Gossip::Unit& unit : model.units) threads.merge(unit.threads);
  return threads.size();
}

TEST(WindowExecutor, KeepsASmallRunOnOneThreadUnlessForced) {
  EXPECT_EQ(threads_used({Engine::windows, 3}), 1);
  EXPECT_EQ(threads_used(Execution::forced(3)), 3);
}

TEST(WindowExecutor, PassesOnWhatAUnitThrowsOnAnyThread) {
  ThreadTeam team{Clock::duration{}};
  Lookahead lookahead = circle(std::vector(6, 1_us));
  for (std::size_t thrower = 0; thrower < lookahead.units; ++thrower) {
    Gossip model = gossip_in(lookahead);
    model.units[thrower].throws = true;
    WindowExecutor executor{model, windows_for(lookahead), Execution::forced(3), team};
    EXPECT_THROW(gossip(model, kEndOfTime, executor), std::overflow_error);
  }
}

TEST(LoadSplit, EvensOutCostsAndKeepsAGroupTogether) {
  WindowPlan plan{.window = 1_us,
                  .group_of = std::vector(6, WindowPlan::kAlone),
                  .groups = {},
                  .line = {0, 1, 2, 3, 4, 5}};
  const std::vector<double> costs{4, 2, 2, 1, 1, 2};
  EXPECT_EQ(split_by_cost(plan, costs, 3), (std::vector<ShardId>{0, 1, 1, 2, 2, 2}));
  plan.group_of[2] = plan.group_of[3] = 0;
  EXPECT_EQ(split_by_cost(plan, costs, 3), (std::vector<ShardId>{0, 1, 1, 1, 2, 2}));
}

TEST(WindowPlan, LinesUpEachLeafWithItsServers) {
  Lookahead lookahead{.units = 8, .most_inlets = 4, .couplings = {}};
  for (UnitId server = 0; server < 6; ++server) {
    lookahead.couplings.push_back({server, 6 + (server / 3), 1_us, 1_us});
  }
  EXPECT_EQ(windows_for(lookahead).line, (std::vector<UnitId>{0, 1, 6, 2, 3, 4, 7, 5}));
}

TEST(ThreadGovernor, GivesUpThreadsThatDoNotPayAndTriesAgainLater) {
  const auto period = [](std::size_t threads, std::int64_t work, double gain) {
    return Period{.threads = threads,
                  .windows = 1,
                  .work = work,
                  .seconds = 0.06,
                  .seconds_alone = 0.06 * gain};
  };
  ThreadGovernor governor{2};
  EXPECT_EQ(governor.threads_after(period(1, 100, 1)), 1);
  EXPECT_EQ(governor.threads_after(period(1, 100'000, 1)), 2);
  EXPECT_EQ(governor.threads_after(period(2, 100'000, 1.8)), 2);
  EXPECT_EQ(governor.threads_after(period(2, 100'000, 0.6)), 1);
  EXPECT_EQ(governor.threads_after(period(1, 100'000, 1)), 2);
  EXPECT_EQ(governor.threads_after(period(2, 100'000, 0.6)), 1);
  EXPECT_EQ(governor.threads_after(period(1, 100'000, 1)), 1);  // The pause has grown.
}

}  // namespace
}  // namespace fabricsim::sim
