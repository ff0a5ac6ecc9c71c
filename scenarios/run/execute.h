// Plan → Outcome: runs a plan. tables.h turns the outcome into the tables of a result file.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenarios/plan/estimates.h"
#include "scenarios/plan/group_calls.h"
#include "scenarios/plan/hardware.h"
#include "scenarios/run/job_outcome.h"
#include "scenarios/run/link_changes.h"
#include "scenarios/run/utilisation.h"
#include "sim/api/simulate.h"

namespace fabricsim::scenarios {

// Takes the simulated time, the share that is done, and what is being simulated if that is not the
// scenario itself, such as "warm-up step 2".
using ProgressReport = std::function<void(Time, double, std::string_view)>;

// How a plan is run. Unless it is interrupted, no result depends on this.
struct RunControls {
  sim::Execution execution{};
  ProgressReport on_progress{};
  // Once this is true, a simulation ends as at a time limit. A signal handler may set it.
  const std::atomic<bool>* interrupt = nullptr;
  // In the sampled mode: called before a plan runs with exact packets after all, with the reason
  // and the estimated seconds.
  std::function<void(const std::string&, double)> on_exact_run{};
  // If set, this is rank 0, and the others call follow_leader(). Samples run on this rank alone.
  sim::Ranks* ranks = nullptr;

  [[nodiscard]] bool is_interrupted() const { return interrupt != nullptr && *interrupt; }
  // Returns options that record nothing beyond the totals. `stage` is for the progress report.
  [[nodiscard]] sim::RunOptions options_for(const Plan& plan, std::string stage) const;
};

// How a run in the sampled mode went.
struct Sampling {
  std::int64_t samples = 0;
  std::string exact_because{};  // If it is not empty, every packet was simulated after all.
  double flows_error = 0;       // Like JobOutcome::error, for the scenario's own flows.
};

struct Outcome {
  std::shared_ptr<const Scenario> scenario;
  std::uint64_t input_hash = 0;
  // Its flows are the scenario's, in order, and then the jobs' connections.
  sim::Results results;
  std::vector<JobOutcome> jobs;  // In the scenario's order.
  std::vector<NetworkLoad> loads;
  Hardware hardware;
  std::vector<int> tiers;  // By node.
  LinkKinds links;
  std::vector<LinkChange> link_changes;
  std::int64_t steps_reused = 0;  // They count in all results, and were not simulated.
  std::vector<IdleKey> idle_keys;
  std::optional<Sampling> sampling;  // Only in the sampled mode.
};

// Throws InputError as check_runnable() does, and WillNotFit, before it simulates anything.
Outcome execute(const Plan& plan, const RunControls& controls = {});

// Does the same without those checks, and simulates every step.
Outcome execute_every_step(const Plan& plan, const RunControls& controls);

// The seconds that each mode would take on one thread.
struct ModeTimes {
  double exact = 0;
  double sampled = 0;

  [[nodiscard]] double of(Mode mode) const { return mode == Mode::exact ? exact : sampled; }
};

// With `also_alone`, they cover measure_alone() too.
ModeTimes mode_times(const Plan& plan, bool also_alone = false);

// What is known without simulating.
struct Preview : Estimates {
  std::vector<JobOutcome> jobs;
  std::string no_route;  // Why the traffic cannot run, if so.
  Hardware hardware;
  std::vector<std::vector<GroupCalls>> groups;  // By job.
  ModeTimes modes;                              // `cpu_seconds` is one of them.
};

// With `also_alone`, the estimates cover measure_alone() too.
Preview preview(const Plan& plan, bool also_alone = false);

}  // namespace fabricsim::scenarios
