// One job of a scenario, on the servers that it has been given.
#pragma once

#include <memory>

#include "scenarios/plan/fabrics.h"
#include "scenarios/plan/server_pool.h"
#include "traffic/flows/flow_job.h"
#include "traffic/programs/program_job.h"

namespace fabricsim::scenarios {

// Exactly one of `program` and `flows` is set.
struct PlacedJob {
  std::size_t position = 0;  // Its index in the scenario's list of jobs.
  std::int64_t ranks = 0;
  std::vector<sim::NodeId> servers{};  // In the order of its ranks.
  std::shared_ptr<const traffic::ProgramJob> program{};
  std::shared_ptr<const traffic::FlowJob> flows{};
  // make_plan() sets the rest.
  std::size_t network = 0;
  std::size_t in_network = 0;  // Its index in Subnet::jobs.
  std::size_t in_run = 0;      // Its index in Results::job_names.
  sim::ConnectionId first_connection = 0;

  [[nodiscard]] std::shared_ptr<const sim::Job> job() const {
    if (program) return program;
    return flows;
  }
  [[nodiscard]] const traffic::Volume& volume() const {
    return program ? program->plan().volume : flows->volume();
  }
};

// The network on which jobs are being placed.
struct JobSite {
  const Scenario& scenario;
  const NetworkSpec& spec;
  BuiltNetwork& network;
  ServerPool& pool;
  topology::Pxn pxn = topology::Pxn::none;  // As it takes effect on this fabric.
};

// Returns whether a job's AllReduces may be summed in the switches of its network.
bool may_use_sharp(const JobSpec& job, const NetworkSpec& network);

// Both may add to the network's notes, and throw InputError or traffic::JobError.
PlacedJob place_program(const JobSite& site, std::size_t position);
PlacedJob place_flows(const JobSite& site, std::size_t position);

}  // namespace fabricsim::scenarios
