// Places a scenario's jobs and flows on one of its fabrics.
#pragma once

#include <memory>
#include <vector>

#include "scenarios/scenario.h"
#include "topology/fabric.h"

namespace fabricsim::scenarios {

struct Workload {
  std::unique_ptr<traffic::PlainFlows> flows;  // Null if there are none.
  std::vector<std::unique_ptr<traffic::TrainingJob>> jobs;
  // Where each flow and job stands in the scenario's lists.
  std::vector<std::size_t> flow_positions;
  std::vector<std::size_t> job_positions;

  // The flows, then the jobs.
  [[nodiscard]] std::vector<sim::Job*> all() const;
};

// Throws InputError for a server or a NIC that the fabric lacks.
Workload place_workload(const Scenario& scenario, const NetworkSpec& network,
                        const topology::Fabric& fabric);

}  // namespace fabricsim::scenarios
