// Runs one scenario.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <vector>

#include "scenarios/plan/estimates.h"
#include "scenarios/plan/failures.h"
#include "scenarios/plan/hardware.h"
#include "scenarios/run/job_outcome.h"
#include "scenarios/run/utilisation.h"
#include "sim/api/simulate.h"

namespace fabricsim::scenarios {

struct Outcome {
  // Its flows are the scenario's, in order, and then the jobs' connections.
  sim::Results results;
  std::vector<JobOutcome> jobs;  // In the scenario's order.
  std::vector<NetworkLoad> loads;
  Hardware hardware{};
  std::vector<int> tiers{};  // By node.
  LinkKinds links{};
  std::int64_t steps_reused = 0;  // They count in all results, and were not simulated.
  std::vector<IdleKey> idle_keys{};
};

// What is known without simulating.
struct Preview : Estimates {
  std::vector<JobOutcome> jobs;
  std::string no_route;  // Why the traffic cannot run, if so.
  Hardware hardware;
};

// Takes the simulated time, the share that is done, and what is being simulated if that is not the
// scenario itself, such as "warm-up step 2".
using ProgressReport = std::function<void(Time, double, std::string_view)>;

class Run {
 public:
  // Throws InputError for bad input. `scenario` must outlive it.
  explicit Run(const Scenario& scenario);

  [[nodiscard]] const std::vector<BuiltNetwork>& networks() const { return networks_; }
  // The one check that is left: throws InputError for a trace that can be previewed but not run.
  void check_complete() const;

  // For a run whose results are not stored.
  void forgo_causes() { records_causes_ = false; }

  // Once `flag` is true, a simulation ends as at a time limit. It must outlive this.
  void stop_on(const std::atomic<bool>& flag) { interrupt_ = &flag; }

  // With `also_alone`, its estimates cover measure_alone() too.
  [[nodiscard]] Preview preview(bool also_alone = false) const;
  // Throws WillNotFit before it simulates anything, as does measure_alone().
  // It may be called once.
  Outcome execute(sim::Execution execution, const ProgressReport& on_progress = {});

  // Sets JobOutcome::alone in the completed `outcome` of this scenario. A job that has company runs
  // again without it, on the same servers and paths. If that is interrupted, some stay unset.
  void measure_alone(Outcome& outcome, sim::Execution execution,
                     const ProgressReport& on_progress = {}) const;

 private:
  // Where a job is among the networks and their jobs.
  struct JobPlace {
    const PlacedJob* job = nullptr;
    std::size_t network = 0;
    std::size_t in_network = 0;  // Into Subnet::jobs.
    std::size_t in_run = 0;      // Into Results::job_names.
    sim::ConnectionId first_connection = 0;
  };
  struct Planned {
    std::vector<sim::Subnet> subnets;
    std::string no_route;
  };

  [[nodiscard]] Planned plan() const;
  // Of only those failures for which `counts` holds.
  [[nodiscard]] sim::FaultPlan plan_faults(std::size_t network, const sim::TrafficPlan& traffic,
                                           bool (*counts)(const topology::Failure&)) const;
  // With nothing recorded beyond the totals. `stage` is for the progress report.
  [[nodiscard]] sim::RunOptions options_for(sim::Execution execution,
                                            const ProgressReport& on_progress,
                                            std::string stage) const;
  [[nodiscard]] bool is_interrupted() const { return interrupt_ != nullptr && *interrupt_; }

  // warm_up.cpp. Leaves the subnets in the state that the jobs' warm-up steps lead to, and returns
  // what each job did.
  std::vector<JobOutcome::WarmUp> warm_up(std::span<sim::Subnet> subnets,
                                          std::span<const JobPlace> jobs, sim::Execution execution,
                                          const ProgressReport& on_progress) const;
  [[nodiscard]] bool warms_up(const JobPlace& job) const;

  // alone.cpp. Runs jobs of one network together, and sets their times alone.
  sim::Results run_without_others(std::span<sim::Subnet> subnets, std::span<const JobPlace> jobs,
                                  sim::Execution execution, const ProgressReport& on_progress,
                                  Outcome& outcome) const;

  // step_reuse.cpp.
  // Set if the run may reuse steps: see ProgramJob::quiet_start().
  [[nodiscard]] std::optional<Time> quiet_start(std::span<const sim::Subnet> subnets) const;
  [[nodiscard]] double share_of_steps_simulated(std::span<const sim::Subnet> subnets) const;
  // Empty if its steps turn out not to repeat. The loads are still those of one step.
  [[nodiscard]] std::optional<Outcome> reuse_steps(Time quiet_start, sim::Execution execution,
                                                   const ProgressReport& on_progress) const;
  // With their times, if there are results.
  [[nodiscard]] std::vector<JobOutcome> describe_jobs(const sim::Results* results) const;
  void order_as_scenario(sim::Results& results) const;

  const Scenario& scenario_;
  std::vector<BuiltNetwork> networks_;
  LinkKinds links_;
  bool records_causes_;
  const std::atomic<bool>* interrupt_ = nullptr;
  std::vector<topology::RouteMap> routes_;  // By network, as are the next two.
  std::vector<Workload> workloads_;
  std::vector<std::vector<topology::Failure>> failures_;
  std::vector<JobPlace> jobs_;  // In the order of Results::job_names.
};

}  // namespace fabricsim::scenarios
