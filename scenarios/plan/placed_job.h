// One job of a scenario, on the servers that it has been given.
#pragma once

#include <memory>

#include "scenarios/plan/fabrics.h"
#include "scenarios/plan/server_pool.h"
#include "traffic/flows/flow_job.h"
#include "traffic/programs/program_job.h"

namespace fabricsim::scenarios {

// Has a program or flows.
struct PlacedJob {
  std::size_t position = 0;  // In the scenario's list.
  std::int64_t ranks = 0;
  std::vector<sim::NodeId> servers{};  // In the order of its ranks.
  std::unique_ptr<traffic::ProgramJob> program{};
  std::unique_ptr<traffic::FlowJob> flows{};

  [[nodiscard]] sim::Job* job() const {
    return program ? static_cast<sim::Job*>(program.get()) : flows.get();
  }
};

// The network on which jobs are being placed.
struct JobSite {
  const Scenario& scenario;
  const NetworkSpec& spec;
  BuiltNetwork& network;
  ServerPool& pool;
  bool has_pxn = false;  // For NCCL's traffic.
};

// Both may add to the network's notes, and throw InputError or traffic::Unfit.
PlacedJob place_program(const JobSite& site, std::size_t position);
PlacedJob place_flows(const JobSite& site, std::size_t position);

}  // namespace fabricsim::scenarios
