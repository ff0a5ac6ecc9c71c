#include <gtest/gtest.h>

#include <set>

#include "sim/engine/reference_executor.h"
#include "sim/engine/window_executor.h"
#include "sim/random.h"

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
  queue.move_origin(now);
  for (int turn = 0; turn < 20'000; ++turn) {
    if (expected.empty() || random.below(100) < 50) {
      const std::pair timer{now + draw(random, 100_ps), static_cast<TimerId>(random.below(65'536))};
      if (expected.insert(timer).second) queue.push(timer.first, timer.second);
      continue;
    }
    now = queue.next_time();
    ASSERT_EQ(std::pair(now, queue.pop()), *expected.begin());
    expected.erase(expected.begin());
    if (turn % 7 == 0) queue.move_origin(now);
  }
}

TEST(InboxSorter, SortsEverySizeAndKeyWidth) {
  RandomStream random = random_for(2);
  for (const int key_bits : {11, 27, 32}) {
    InboxSorter sorter{key_bits};
    for (const int count : {0, 1, 31, 32, 399, 400, 5000}) {
      Inbox<int> inbox(count);
      for (auto& arrival : inbox) {
        arrival.key = static_cast<std::uint32_t>(random.below(1ULL << key_bits));
      }
      std::vector<std::uint32_t> keys;
      for (const auto entry : sorter.sort(inbox)) {
        keys.push_back(inbox[InboxSorter::position(entry)].key);
      }
      std::ranges::sort(inbox, {}, &Arrival<int>::key);
      EXPECT_TRUE(std::ranges::equal(keys, inbox, {}, {}, &Arrival<int>::key)) << count;
    }
  }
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
  const WindowPlan plan = plan_windows(circle(latencies));
  EXPECT_EQ(plan.window, 1_us);
  EXPECT_EQ(plan.groups, (std::vector<std::vector<UnitId>>{{7, 8}}));
}

TEST(WindowPlan, EqualLinksAndMessagesSetTheWindow) {
  Lookahead lookahead = circle(std::vector(10, 300_ns));
  EXPECT_EQ(plan_windows(lookahead).window, 300_ns);
  lookahead.message_latency = 200_ns;
  EXPECT_EQ(plan_windows(lookahead).window, 200_ns);
}

// A model that uses every kind of event at every distance, and folds all it sees into a hash.
struct Gossip {
  using Packet = std::uint64_t;
  using Message = std::uint64_t;

  struct Unit {
    UnitId self;
    UnitId next;
    Time latency;
    Time message_latency;
    std::uint64_t seen = 0;
    int budget = 300;
    Time last_sent{};
    bool timer_set = false;

    void on_timer(auto& outbox, Time now, TimerId id) {
      timer_set = false;
      act(outbox, now, id);
    }
    void on_arrival(auto& outbox, Time now, Inlet /*inlet*/, Packet packet) {
      act(outbox, now, packet);
    }
    void on_message(auto& outbox, Time now, Message message) { act(outbox, now, message); }

    void act(auto& outbox, Time now, std::uint64_t what) {
      seen = fold(fold(seen, now.count()), what);
      if (--budget < 0) return;
      RandomStream random = random_for(seen);
      // Coarse delays, so that ties are common.
      const auto delay = [&] {
        return 50_ns * static_cast<std::int64_t>(random.below(random.below(8) == 0 ? 3000 : 3));
      };
      last_sent = std::max(last_sent + 1_ps, now + latency + delay());
      outbox.send(last_sent, next, 0, seen);
      if (random.below(3) == 0) outbox.post(now + delay(), self, seen);
      if (random.below(5) == 0) outbox.post(now + message_latency + delay(), 0, seen);
      if (!std::exchange(timer_set, true)) outbox.wake(now + delay(), 1);
    }
  };

  std::vector<Unit> units;
  void with_unit(UnitId id, const auto& function) { function(units[id]); }
};

std::uint64_t gossip(Gossip model, Time limit, const auto& make_executor) {
  auto executor = make_executor(model);
  for (const Gossip::Unit& unit : model.units) executor.seed(Time{}, unit.self, 0);
  executor.run_until(limit);
  std::uint64_t hash = fold(executor.last_event_time().count(), executor.next_time() ? 1 : 0);
  for (const Gossip::Unit& unit : model.units) hash = fold(hash, unit.seen);
  return hash;
}

TEST(WindowExecutor, GivesEachUnitTheEventsOfTheReferenceInTheSameOrder) {
  int plans_with_groups = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    RandomStream random = random_for(seed);
    std::vector<Time> latencies(2 + random.below(12));
    for (Time& latency : latencies) {
      latency = std::array{1_ns, 50_ns, 1_us, 1_us, 1_us, 100_us}[random.below(6)];
    }
    Lookahead lookahead = circle(latencies);
    lookahead.message_latency = 1_us;
    Gossip model;
    for (const Coupling& link : lookahead.couplings) {
      model.units.push_back({link.first, link.second, link.least, 1_us});
    }
    const WindowPlan plan = plan_windows(lookahead);
    plans_with_groups += plan.groups.empty() ? 0 : 1;
    const Time limit = seed % 2 == 0 ? kEndOfTime : draw(random, 30_us);
    EXPECT_EQ(gossip(model, limit, [&](Gossip& m) { return WindowExecutor{m, plan}; }),
              gossip(model, limit, [&](Gossip& m) { return ReferenceExecutor{m, m.units.size()}; }))
        << "seed " << seed;
  }
  EXPECT_GT(plans_with_groups, 20);
}

}  // namespace
}  // namespace fabricsim::sim
