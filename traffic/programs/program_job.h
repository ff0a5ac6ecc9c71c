// A job whose ranks run a program in each step, with a barrier after it. program_part.cpp has what
// runs on each server.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "traffic/programs/pace.h"
#include "traffic/programs/program_plan.h"

namespace fabricsim::traffic {

class CallTaker;

class ProgramJob final : public sim::Job {
 public:
  // No message may reach another server sooner than `least_latency`.
  ProgramJob(std::string name, std::shared_ptr<const ProgramPlan> plan, const Pace& pace,
             Time least_latency);

  // Returns the same job with another number of steps. The two share their plan.
  [[nodiscard]] std::shared_ptr<const ProgramJob> with_steps(std::int64_t steps) const;

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] std::span<const sim::NodeId> servers() const override { return plan_->servers; }
  [[nodiscard]] std::span<const sim::Connection> connections() const override {
    return plan_->connections;
  }
  [[nodiscard]] Time signal_latency() const override { return signal_latency_; }
  [[nodiscard]] double total_bytes() const override {
    return (plan_->volume.through_nics + plan_->volume.through_scale_up) *
           static_cast<double>(pace_.steps);
  }
  [[nodiscard]] std::unique_ptr<sim::JobPart> make_part(sim::NodeId server) const override;
  // Makes a part that leaves its collectives to `taker`, which must outlive it. The server must
  // have ranks.
  [[nodiscard]] std::unique_ptr<sim::JobPart> make_part(sim::NodeId server, CallTaker& taker) const;
  [[nodiscard]] std::optional<Time> ideal_step_time() const override;
  [[nodiscard]] sim::Forwarding forwarding() const override;
  [[nodiscard]] std::int64_t rank_on(sim::GpuId gpu) const override;

  [[nodiscard]] const ProgramPlan& plan() const { return *plan_; }
  [[nodiscard]] const Program& program() const { return *plan_->program; }
  [[nodiscard]] const Pace& pace() const { return pace_; }
  // Returns for how long each step sends nothing at first. Returns nothing if steps may differ: by
  // jitter, or by sends, which can wait in a mailbox for a later step.
  [[nodiscard]] std::optional<Time> quiet_start() const;
  // Returns each kind of communication as the mean over ranks and steps. The times need the totals
  // of a run in which the job finished, and are kNotReached if that is null.
  [[nodiscard]] std::vector<KindTotals> kinds(const sim::JobTotals* totals) const;

 private:
  std::string name_;
  std::shared_ptr<const ProgramPlan> plan_;
  Pace pace_;
  Time signal_latency_;
};

}  // namespace fabricsim::traffic
