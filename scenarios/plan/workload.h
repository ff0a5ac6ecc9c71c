// Places a scenario's jobs and flows on one of its fabrics.
#pragma once

#include <memory>
#include <vector>

#include "scenarios/plan/placed_job.h"
#include "topology/routing/routing.h"

namespace fabricsim::scenarios {

// The scenario's own `flows` on one network. They run as one job, before the network's other jobs.
struct PlainFlows {
  std::shared_ptr<const traffic::FlowJob> job;  // Null if there are none.
  std::vector<std::size_t> positions;           // The index of each in the scenario's list.
};

struct Workload {
  PlainFlows flows;
  std::vector<PlacedJob> jobs;
};

// Adds the jobs' notes to the network's. Throws InputError for traffic that does not fit it.
Workload place_workload(const Scenario& scenario, const NetworkSpec& spec,
                        const topology::RouteMap& routes, BuiltNetwork& network);

}  // namespace fabricsim::scenarios
