// What the README and the examples' comments claim.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

TEST(RailVsTor, OnRailsNoByteReachesASpineAndTheRatioChangesNothing) {
  const std::string yaml = example("rail-vs-tor.yaml");
  const Time ordered = collective_time(run(yaml));
  EXPECT_GE(2.0 * 31 / 32 * (32_MiB).real() / ordered.real() * 1000, 47);
  for (const char* ratio : {"fabric.oversubscription=1", "fabric.oversubscription=2"}) {
    const scenarios::Outcome outcome =
        run(yaml, {ratio, "routing=ecmp", "jobs.0.rank_order=shuffled"});
    EXPECT_EQ(collective_time(outcome), ordered);
    for (const sim::PortRecord& port : outcome.results.ports) {
      const bool of_spine = outcome.results.node_names[port.node].starts_with("spine");
      EXPECT_FALSE(of_spine && port.counters.tx_bytes > 0_B);
    }
  }
}

TEST(RailVsTor, ShuffledTorPaysForTheRatioAndSeparatelyForTheHash) {
  const std::string yaml = example("rail-vs-tor.yaml");
  const double rail = collective_time(run(yaml)).real();
  for (const char* seed : {"seed=1", "seed=2"}) {
    const auto tor = [&](const char* change) {
      return collective_time(
                 run(yaml, {seed, "fabric.wiring=tor", "jobs.0.rank_order=shuffled", change}))
          .real();
    };
    const double even = tor("routing=static");
    EXPECT_LE(even, 1.1 * rail);
    EXPECT_GE(tor("fabric.oversubscription=2"), 1.5 * even);
    EXPECT_GE(tor("routing=ecmp"), 1.5 * even);
  }
}

TEST(Objections, SprayingRemovesTheHashsCostButNotTheRatios) {
  const auto slowdown = [](const Sets& sets) {
    const scenarios::Outcome outcome = run(example("objections.yaml"), sets);
    return collective_time(outcome).real() / outcome.jobs[0].ideal.real();
  };
  EXPECT_GT(slowdown({"transport.congestion_control=dcqcn"}), 2);
  EXPECT_LT(slowdown({"routing=spray"}), 1.15);
  EXPECT_GT(slowdown({"routing=spray", "fabric.oversubscription=2"}), 1.5);
}

TEST(Stall, PausesInEveryStepDropsNothingAndAddsUp) {
  const sim::Results stalled = run(example("stall-2to1.yaml")).results;
  const sim::Results twin = run(example("stall-2to1.yaml"), {"fabric.oversubscription=1"}).results;
  EXPECT_EQ(stalled.totals.drops, 0);
  ASSERT_EQ(stalled.steps.size(), 20);
  std::int64_t pauses = 0;
  for (std::size_t step = 0; step < stalled.steps.size(); ++step) {
    EXPECT_GT(stalled.steps[step].pfc_pauses, 0);
    pauses += stalled.steps[step].pfc_pauses;
    // Half the uplinks for at least three quarters of the traffic cost half a collective a step.
    const Time collective =
        twin.steps[0].times.collective_finish - twin.steps[0].times.collective_start;
    EXPECT_GT(stalled.steps[step].times.finish - twin.steps[step].times.finish,
              collective / 2 * static_cast<std::int64_t>(step + 1));
  }
  EXPECT_EQ(pauses, stalled.totals.pfc_pauses);
}

TEST(Stall, WaitsInQueuesUnderTheDefaultThreshold) {
  EXPECT_EQ(run(example("stall-2to1.yaml"), {"switch.pfc.alpha=0.125", "jobs.0.steps=1"})
                .results.totals.pfc_pauses,
            0);
}

TEST(RailVsTor128, RailsAreImmuneOnlyUnderOneLeafPerRail) {
  const scenarios::Outcome packed =
      run(example("rail-vs-tor-128.yaml"), {"jobs.0.placement=packed"});
  const scenarios::Outcome scattered = run(example("rail-vs-tor-128.yaml"));
  EXPECT_EQ(packed.results.totals.through_spines, 0_B);
  EXPECT_GT(scattered.results.totals.through_spines, scattered.results.totals.sent / 2);
  EXPECT_GT(collective_time(scattered).real(), 1.4 * collective_time(packed).real());
}

// These come from our own output, so they only detect change. Before updating one, be sure that
// the change is meant, and that the tests against formulas and htsim still pass.
const std::map<std::string, std::string> kPinnedDigests{
#include "tests/validation/pinned_digests.inc"
};

TEST(Examples, AllRunToTheirPinnedDigests) {
  for (const auto& entry : std::filesystem::directory_iterator{FABRICSIM_EXAMPLES}) {
    if (entry.path().extension() != ".yaml") continue;
    const scenarios::Scenario typed = read_scenario(scenarios::read_yaml_file(entry.path()));
    const sim::Results results = scenarios::Run{typed}.execute(sim::Engine::windows).results;
    const std::string name = entry.path().stem();
    EXPECT_EQ(results.completed(), name != "deadlock") << name << ' ' << results.failure;
    EXPECT_EQ(digest(results), kPinnedDigests.contains(name) ? kPinnedDigests.at(name) : "none")
        << name;
  }
}

}  // namespace
}  // namespace fabricsim::testing
