// Runs one scenario.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scenarios/estimates.h"
#include "scenarios/failures.h"
#include "scenarios/job_outcome.h"
#include "scenarios/utilisation.h"
#include "sim/simulate.h"

namespace fabricsim::scenarios {

// Of all networks together.
struct Hardware {
  std::int64_t switches = 0;
  std::int64_t switch_ports = 0;  // Those with a cable.
  std::int64_t transceivers = 0;
  std::int64_t buffer_bytes = 0;
  std::int64_t switch_mbps = 0;  // The sum of those ports' rates.
};

struct Outcome {
  // Its flows are the scenario's, in order, and then the jobs' connections.
  sim::Results results;
  std::vector<JobOutcome> jobs;  // In the scenario's order.
  std::vector<NetworkLoad> loads;
  Hardware hardware{};
  std::vector<int> tiers{};  // By node.
  LinkKinds links{};
  std::int64_t steps_reused = 0;  // They count in all results, and were not simulated.
};

// What is known without simulating.
struct Preview : Estimates {
  std::vector<JobOutcome> jobs;
  std::string no_route;  // Why the traffic cannot run, if so.
};

using ProgressReport = std::function<void(Time, double)>;

class Run {
 public:
  // Throws InputError for bad input. `scenario` must outlive it.
  explicit Run(const Scenario& scenario);

  [[nodiscard]] const std::vector<BuiltNetwork>& networks() const { return networks_; }
  // The one check that is left: throws InputError for a trace that can be previewed but not run.
  void check_complete() const;

  // For a run whose results are not stored.
  void forgo_causes() { records_causes_ = false; }

  [[nodiscard]] Preview preview() const;
  // Throws WillNotFit before it simulates anything, as does execute_alone().
  Outcome execute(sim::Execution execution, ProgressReport on_progress = {}) &&;

  // Whether other traffic runs on the job's network.
  [[nodiscard]] bool shares_network(std::size_t job) const;
  // Only that job sends. It keeps its servers and its paths.
  JobOutcome execute_alone(std::size_t job, sim::Execution execution,
                           ProgressReport on_progress = {}) &&;

 private:
  struct Planned {
    std::vector<sim::Subnet> subnets;
    std::string no_route;
  };

  [[nodiscard]] Planned plan() const;
  [[nodiscard]] sim::Results simulate(std::span<const sim::Subnet> subnets,
                                      sim::Execution execution, ProgressReport on_progress) const;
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
  std::vector<Workload> workloads_;
  std::vector<std::vector<topology::Failure>> failures_;  // By network.
};

}  // namespace fabricsim::scenarios
