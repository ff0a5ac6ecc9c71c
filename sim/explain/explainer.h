// Explains the steps of one network's jobs as they finish, between windows, and then forgets the
// trails and the history behind them.
#pragma once

#include <optional>
#include <vector>

#include "sim/explain/account.h"
#include "sim/explain/diagnosis.h"
#include "sim/explain/pause_tree.h"
#include "sim/model/cluster.h"
#include "sim/record/timeline.h"

namespace fabricsim::sim {

class Explainer {
 public:
  // Makes the part's servers keep trails. `cluster` and `samples` must outlive it.
  Explainer(const Subnet& subnet, Cluster& cluster, std::size_t part, std::uint64_t seed,
            FirstNumbers first, TimelineSamples& samples);

  [[nodiscard]] std::size_t port_count() const { return scene_.layout.port_count(); }

  // False if time has passed, and no port has done anything.
  bool add_readings(Time now, std::span<const PortCounters> readings) {
    return scene_.history.add(now, readings);
  }
  void add_incidents(std::span<const Incident> incidents) { timeline_.add(incidents); }
  // Nothing has happened between the last readings and `now`.
  void catch_up(Time now);

  // After the last readings.
  void finish(Time stop, const std::optional<Halt>& halt, Findings& findings);

 private:
  struct Detail {
    std::size_t step = 0;  // Into `steps_`.
    std::vector<Findings::Leg> legs;
    PauseForest forest;
  };
  // Of a job's first step that is not yet explained.
  struct Progress {
    std::uint32_t step = 0;
    Account account;
    std::optional<Time> traced_until;  // If the trails had to be cut short.
    std::optional<Detail> worst;       // Of its earlier steps, beyond the first of the run.
    Time most_lost{-1};
  };

  static Endpoints& with_trails(Endpoints& endpoints);
  [[nodiscard]] const Job& job_of(std::uint32_t job) const { return *scene_.subnet.jobs[job]; }
  // When its step under way began, or kEndOfTime.
  [[nodiscard]] Time open_since(std::uint32_t job) const;

  void explain_finished_steps(std::uint32_t job);
  void trace(std::uint32_t job, std::span<const Mark> ends);
  void forget();
  void explain_flows(std::uint32_t job, Time stop);
  void explain_rest(std::uint32_t job, Time stop, const std::optional<Halt>& halt);
  void close_step(std::uint32_t job, Span span, bool finished);
  void keep(const Findings::Step& step, Span span);

  const Cluster& cluster_;
  std::size_t part_;
  FirstNumbers first_;
  Scene scene_;
  Attribution attribution_;
  Places places_;
  Timeline timeline_;
  std::vector<Progress> jobs_;
  std::vector<Findings::Step> steps_;
  std::vector<Findings::Loss> losses_;
  std::vector<Detail> first_details_;
  std::size_t detail_rows_ = 0;
};

}  // namespace fabricsim::sim
