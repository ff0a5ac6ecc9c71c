#include "sim/api/simulate.h"

#include <algorithm>
#include <set>

#include "sim/explain/diagnosis.h"
#include "sim/model/cluster.h"
#include "sim/record/recorder.h"

namespace fabricsim::sim {
namespace {

// Often enough for a progress bar, and for the switches' logs of pauses to stay short.
constexpr std::int64_t kWindowsPerStretch = 256;

// When the last flow and step finished. Empty until all have.
std::optional<Time> traffic_end(const Cluster& cluster) {
  Time end;
  for (const Endpoints& part : cluster.parts()) {
    for (const JobEntry& entry : part.jobs) {
      if (!entry.job->finished()) return std::nullopt;
      if (!entry.job->steps().empty()) end = std::max(end, entry.job->steps().back().finish);
    }
  }
  for (std::size_t part = 0; part < cluster.parts().size(); ++part) {
    const std::vector<ConnectionState>& connections = cluster.parts()[part].connections;
    for (ConnectionId id = 0; id < connections.size(); ++id) {
      if (connections[id].messages_posted == 0) continue;
      const Time finish = cluster.finish_of(part, id);
      if (finish == kNotReached) return std::nullopt;
      end = std::max(end, finish);
    }
  }
  return end;
}

class Driver {
 public:
  Driver(std::span<const Subnet> subnets, const RunOptions& options)
      : subnets_{subnets},
        options_{options},
        cluster_{make_cluster(subnets, options.seed)},
        plan_{plan_windows(cluster_->lookahead())},
        recorder_{subnets, *cluster_, plan_.window, options} {
    for (const Subnet& subnet : subnets) {
      for (const PortChange& change : subnet.faults.changes) halts_.insert(window_of(change.at));
    }
  }

  Results run() {
    const Stop stop = drive(*cluster_->start(options_.execution, plan_));
    Results results = recorder_.finish(stop.time);
    const std::optional<Time> end = traffic_end(*cluster_);
    results.end = end.value_or(stop.time);
    results.used_plain_model = cluster_->is_plain();
    results.interrupted = !end && stop.is_interrupt;
    if (!end) results.failure = name_cause(subnets_, *cluster_, results, stop.at_limit);
    if (end && !stop.at_limit && is_as_new()) results.as_new_since = stop.time;
    return results;
  }

  [[nodiscard]] const Cluster& cluster() const { return *cluster_; }

 private:
  struct Stop {
    Time time;
    bool at_limit = false;
    bool is_interrupt = false;  // Then the limit is the time that the run had reached.
  };

  [[nodiscard]] Time window_of(Time time) const {
    return plan_.window * (time.count() / plan_.window.count());
  }

  // A connection whose queue pairs take turns must be back at its first.
  [[nodiscard]] bool is_as_new() const {
    for (std::size_t part = 0; part < subnets_.size(); ++part) {
      const Subnet& subnet = subnets_[part];
      if (!subnet.jobs.empty() && !subnet.is_memoryless()) return false;
      for (ConnectionId id = 0; id < subnet.plan.connections.size(); ++id) {
        const std::int64_t messages = cluster_->parts()[part].connections[id].messages_posted;
        if (messages % subnet.plan.connections[id].turns != 0) return false;
      }
    }
    return true;
  }

  Stop drive(Executor& executor) {
    const Time limit = options_.time_limit + 1_ps;
    Time reached;
    Time start;
    while (true) {
      // Alarms and failures that come after the traffic must not lengthen the series.
      if (const std::optional<Time> end = traffic_end(*cluster_)) {
        if (const auto rest = cluster_->at_rest_since()) return {std::max({*end, *rest, start})};
      }
      const std::optional<Time> next = executor.next_time();
      if (!next) return {.time = executor.last_event_time()};
      if (*next >= limit || reached == limit) {
        return {.time = options_.time_limit, .at_limit = true};
      }
      if (reached > Time{} && options_.interrupt != nullptr && *options_.interrupt &&
          !traffic_end(*cluster_)) {
        return {.time = reached - 1_ps, .at_limit = true, .is_interrupt = true};
      }
      start = window_of(*next);
      reached = std::min({recorder_.catch_up(start), start + (plan_.window * kWindowsPerStretch),
                          *halts_.upper_bound(start), limit});
      executor.run_until(reached);
      if (options_.on_progress) options_.on_progress(reached, recorder_.progress());
    }
  }

  std::span<const Subnet> subnets_;
  const RunOptions& options_;
  std::unique_ptr<Cluster> cluster_;
  WindowPlan plan_;
  Recorder recorder_;
  // A stretch ends before each failure, so whether that still happens does not depend on the bins.
  std::set<Time> halts_{kEndOfTime};
};

}  // namespace

Results simulate(std::span<const Subnet> subnets, const RunOptions& options) {
  return Driver{subnets, options}.run();
}

bool advance_warm_state(std::span<Subnet> subnets, const RunOptions& options) {
  Driver driver{subnets, options};
  if (!driver.run().completed()) return false;
  for (std::size_t part = 0; part < subnets.size(); ++part) {
    subnets[part].warm_state = driver.cluster().warm_state(part);
  }
  return true;
}

}  // namespace fabricsim::sim
