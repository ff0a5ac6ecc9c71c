// Places a scenario's jobs and flows on one of its fabrics.
#pragma once

#include <memory>
#include <vector>

#include "scenarios/plan/placed_job.h"
#include "topology/routing/routing.h"

namespace fabricsim::scenarios {

struct Workload {
  std::unique_ptr<traffic::FlowJob> flows;  // Null if there are none.
  std::vector<std::size_t> flow_positions;  // Where each stands in the scenario's list.
  std::vector<PlacedJob> jobs;

  // The flows, then the jobs.
  [[nodiscard]] std::vector<sim::Job*> all() const;
};

// Adds the jobs' notes to the network's. Throws InputError for traffic that does not fit it.
Workload place_workload(const Scenario& scenario, const NetworkSpec& spec,
                        const topology::RouteMap& routes, BuiltNetwork& network);

}  // namespace fabricsim::scenarios
