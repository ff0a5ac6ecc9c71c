// The time of each job alone, though jobs that cannot meet run together.
#include "scenarios/run/alone.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

std::string many_jobs(int count, const std::string& keys) {
  std::string yaml = fmt::format(
      "fabric: {{servers: {}, gpus_per_server: 2, leaf_downlinks: 4}}\njobs:\n", 2 * count);
  for (int job = 0; job < count; ++job) yaml += fmt::format("- {{servers: 2, {}}}\n", keys);
  return yaml;
}

struct Measured {
  scenarios::Outcome outcome;
  int runs = 0;  // That finding the times alone took.
};

Measured with_times_alone(const std::string& yaml, const Sets& sets) {
  const scenarios::Plan plan = make_plan(scenario(yaml, sets));
  Measured measured{execute(plan)};
  Time last = kEndOfTime;
  const auto count_runs = [&](Time now, double, std::string_view) {
    measured.runs += now <= std::exchange(last, now) ? 1 : 0;
  };
  measure_alone(plan, measured.outcome, {.on_progress = count_runs});
  return measured;
}

// A job that starts long after the others is alone, on the same servers and paths.
TEST(Alone, EqualsTheTimeOfAJobThatWaitsForTheOthersToEnd) {
  const std::string yaml = many_jobs(8, "size: 2MiB, collective: alltoall, placement: random");
  for (const Sets& sets : std::vector<Sets>{
           {"fabric.oversubscription=4"},
           {"fabric.oversubscription=2", "switch={buffer: 1MB, pfc: {alpha: 0.5}}"},
           {"fabric={wiring: tor, leaves_per_pod: 2, pod_oversubscription: 2, oversubscription: 2}",
            "routing=static"}}) {
    const scenarios::Outcome together = with_times_alone(yaml, sets).outcome;
    bool any_is_slowed = false;
    for (std::size_t job = 0; job < together.jobs.size(); ++job) {
      Sets later = sets;
      later.push_back(fmt::format("jobs.{}.start=1s", job));
      const Time alone = run(yaml, later).jobs[job].step_times.at(0);
      EXPECT_EQ(together.jobs[job].alone, alone) << sets[0];
      any_is_slowed = any_is_slowed || together.jobs[job].step_times.at(0) > alone;
    }
    EXPECT_TRUE(any_is_slowed) << sets[0];
  }
}

// A job has two leaves on each rail, and so meets at most six others.
TEST(Alone, TakesNoMoreRunsForMoreJobs) {
  EXPECT_EQ(with_times_alone(many_jobs(100, "size: 1KiB"), {}).runs, 1);
  EXPECT_LE(with_times_alone(many_jobs(100, "size: 1KiB, placement: random"), {}).runs, 7);
}

}  // namespace
}  // namespace fabricsim::testing
