// Runs one scenario.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scenarios/fabrics.h"
#include "scenarios/failures.h"
#include "scenarios/scenario.h"
#include "scenarios/workload.h"
#include "sim/simulate.h"

namespace fabricsim::scenarios {

struct JobOutcome {
  std::string name;
  std::int64_t groups = 0;
  std::int64_t ranks = 0;  // Per group.
  Bytes size;
  Time ideal;
  // The mean over the job's NICs, in one collective.
  Bytes bytes_per_nic;
  // Of each finished step.
  std::vector<Time> collective_times;
  std::vector<Time> step_times;
};

struct Outcome {
  // Its flows are the scenario's, in order, and then the jobs' connections.
  sim::Results results;
  std::vector<JobOutcome> jobs;  // In the scenario's order.
};

class Run {
 public:
  // Makes every check that can fail on bad input, throwing InputError. `scenario` must outlive it.
  explicit Run(const Scenario& scenario);

  [[nodiscard]] const std::vector<BuiltNetwork>& networks() const { return networks_; }

  Outcome execute(sim::Engine engine, std::function<void(Time, double)> on_progress = {}) &&;

 private:
  [[nodiscard]] std::vector<JobOutcome> describe_jobs() const;
  void order_as_scenario(sim::Results& results) const;

  const Scenario& scenario_;
  std::vector<BuiltNetwork> networks_;
  std::vector<Workload> workloads_;
  std::vector<std::vector<topology::Failure>> failures_;  // By network.
};

}  // namespace fabricsim::scenarios
