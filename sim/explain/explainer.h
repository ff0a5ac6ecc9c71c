// Explains the steps of one network's jobs as they finish, between windows, and then forgets the
// trace and the history behind them.
#pragma once

#include <optional>
#include <vector>

#include "sim/explain/account.h"
#include "sim/explain/diagnosis.h"
#include "sim/explain/pause_tree.h"
#include "sim/record/timeline.h"

namespace fabricsim::sim {

class Explainer {
 public:
  // `recording` must outlive it.
  Explainer(Recording& recording, FirstNumbers first);

  // Explains the steps that have finished. Nothing has happened between the last reading of the
  // ports and `now`.
  void catch_up(Time now);
  // After the last reading: explains the rest, and adds all of the network's rows to `findings`.
  void finish(Time stop, std::span<const ConnectionProgress> connections, const FinalState& state,
              Findings& findings);

 private:
  struct Detail {
    std::size_t step = 0;  // An index into `steps_`.
    std::vector<Findings::Leg> legs;
    PauseForest forest;
  };
  // The state of a job's first step that is not yet explained.
  struct Progress {
    std::uint32_t step = 0;
    std::optional<Time> ideal;  // See Job::ideal_step_time().
    Account account;
    std::optional<Time> traced_until;  // Set if the trace had to be cut short.
    std::optional<Detail> worst;       // The job's worst step so far, after the run's first.
    Time most_lost{-1};
  };

  [[nodiscard]] const Job& job_of(std::uint32_t job) const { return *recording_.subnet.jobs[job]; }
  // Returns when the job's first unexplained step began, or kEndOfTime if there is none.
  [[nodiscard]] Time open_since(std::uint32_t job) const;

  void explain_finished_steps(std::uint32_t job);
  void trace(std::uint32_t job, std::span<const Mark> ends);
  void forget();
  void explain_flows(std::uint32_t job, Time stop, std::span<const ConnectionProgress> connections);
  void explain_halt(std::uint32_t job, Time stop, const Halt& halt);
  void close_step(std::uint32_t job, Span span, bool finished);
  void keep(const Findings::Step& step, Span span);
  void move_rows_to(Findings& findings);

  FirstNumbers first_;
  Recording& recording_;
  Attribution attribution_;
  Places places_;

  std::vector<Progress> jobs_;
  std::vector<Findings::Step> steps_;
  std::vector<Findings::Loss> losses_;
  std::vector<Detail> first_details_;
  std::size_t detail_rows_ = 0;
};

}  // namespace fabricsim::sim
