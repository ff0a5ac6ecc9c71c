// For a run of only some of a scenario's jobs: a warm-up step, or jobs alone.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "scenarios/plan/placed_job.h"
#include "sim/api/subnet.h"

namespace fabricsim::scenarios {

// Holds a job's connections, so that the others keep their paths, and sends nothing.
class MutedJob final : public sim::Job {
 public:
  explicit MutedJob(const sim::Job& job) : job_{job} {}

  [[nodiscard]] const std::string& name() const override { return job_.name(); }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return {}; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return job_.connections();
  }
  [[nodiscard]] double total_bytes() const override { return 0; }
  void on_start(sim::Host& /*host*/) override {}
  void on_signal(sim::Host& /*host*/, const sim::Signal& /*signal*/) override {}
  [[nodiscard]] bool finished() const override { return true; }

 private:
  const sim::Job& job_;
};

// Mutes all jobs of the subnets while it lives, but for those that are given a new start.
class JobSelection {
 public:
  explicit JobSelection(std::span<sim::Subnet> subnets) : subnets_{subnets} {
    for (sim::Subnet& subnet : subnets) {
      originals_.push_back(subnet.jobs);
      for (sim::Job*& job : subnet.jobs) job = &muted_.emplace_back(*job);
    }
  }
  JobSelection(const JobSelection&) = delete;
  JobSelection& operator=(const JobSelection&) = delete;
  ~JobSelection() {
    for (std::size_t i = 0; i < subnets_.size(); ++i) subnets_[i].jobs = std::move(originals_[i]);
  }

  // Lets a copy of `job` run from its start, in that place among the jobs of that network. `steps`
  // counts for a job in steps.
  const PlacedJob& select(const PlacedJob& job, std::size_t network, std::size_t place,
                          std::int64_t steps) {
    sim::Subnet& subnet = subnets_[network];
    PlacedJob& copy = copies_.emplace_back(job.position, job.ranks, job.servers);
    if (job.program) {
      copy.program = job.program->again(steps);
    } else {
      copy.flows = job.flows->again(subnet.network.nics);
    }
    subnet.jobs[place] = copy.job();
    return copy;
  }

 private:
  std::span<sim::Subnet> subnets_;
  std::vector<std::vector<sim::Job*>> originals_;
  std::deque<MutedJob> muted_;
  std::deque<PlacedJob> copies_;
};

}  // namespace fabricsim::scenarios
