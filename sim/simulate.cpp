// Drives a run: advances all its networks together, a stretch of windows at a time, and between
// stretches has them recorded and explained.

#include "sim/api/simulate.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/explain/explainer.h"
#include "sim/model/running_networks.h"
#include "sim/record/recorder.h"

namespace fabricsim::sim {
namespace {

// This is often enough for a progress bar, and keeps the units' logs short.
constexpr std::int64_t kWindowsPerStretch = 256;

class Driver {
 public:
  Driver(std::span<const Subnet> subnets, const RunOptions& options)
      : options_{options},
        running_{subnets, options},
        networks_{running_.all()},
        window_{running_.window()},
        recorder_{networks_, window_, options} {
    for (const NetworkRecord& record : recorder_.networks()) {
      if (record.recording) explainers_.emplace_back(*record.recording, record.first);
      for (const PortChange& change : record.network.subnet().faults.changes) {
        failure_windows_.insert(window_of(change.at));
      }
    }
  }

  Results run() {
    const Stop stop = drive();
    catch_up(stop.time);
    const std::optional<Time> end = traffic_end();
    std::vector<WarmState> warm_states;
    for (const RunningNetwork& network : networks_) {
      if (options_.keeps_warm_states && end) warm_states.push_back(network.warm_state());
    }
    Results results = recorder_.finish(stop.time);
    if (options_.ranks != nullptr) Order{}.give(*options_.ranks);
    if (options_.explains) results.findings = explain(stop.time);
    results.warm_states = std::move(warm_states);
    results.end = end.value_or(stop.time);
    results.interrupted = !end && stop.is_interrupt;
    if (!end) results.failure = name_cause(recorder_.networks(), results, stop.at_limit);
    if (end && !stop.at_limit && is_as_new()) results.as_new_since = stop.time;
    for (const RunningNetwork& network : networks_) {
      results.used_plain_model.push_back(network.is_plain());
    }
    return results;
  }

 private:
  struct Stop {
    Time time;
    bool at_limit = false;
    bool is_interrupt = false;  // If so, the limit is the time that the run had reached.
  };

  [[nodiscard]] Time window_of(Time time) const {
    return window_ * (time.count() / window_.count());
  }

  Stop drive() {
    const Time limit = options_.time_limit + 1_ps;
    Time reached;
    Time start;
    while (true) {
      // Alarms and failures that come after the traffic must not lengthen the series.
      if (const std::optional<Time> end = traffic_end()) {
        if (const auto rest = at_rest_since()) return {std::max({*end, *rest, start})};
      }
      const std::optional<Time> next = next_time();
      if (!next) return {.time = last_event_time()};
      if (*next >= limit || reached == limit) {
        return {.time = options_.time_limit, .at_limit = true};
      }
      if (reached > Time{} && options_.interrupt != nullptr && *options_.interrupt &&
          !traffic_end()) {
        return {.time = reached - 1_ps, .at_limit = true, .is_interrupt = true};
      }
      start = window_of(*next);
      catch_up(start);
      reached = std::min({recorder_.next_reading(), start + (window_ * kWindowsPerStretch),
                          *failure_windows_.upper_bound(start), limit});
      for (RunningNetwork& network : networks_) network.run_until(reached);
      recorder_.take_logs();
      if (options_.on_progress) options_.on_progress(reached, recorder_.progress());
    }
  }

  // Every event before `now` has run, and none after it.
  void catch_up(Time now) {
    if (!recorder_.read_ports_until(now)) return;
    for (Explainer& explainer : explainers_) explainer.catch_up(now);
  }

  [[nodiscard]] std::optional<Time> next_time() const {
    std::optional<Time> first;
    for (const RunningNetwork& network : networks_) {
      const std::optional<Time> next = network.next_time();
      if (next && (!first || *next < *first)) first = next;
    }
    return first;
  }

  [[nodiscard]] Time last_event_time() const {
    Time last;
    for (const RunningNetwork& network : networks_) {
      last = std::max(last, network.last_event_time());
    }
    return last;
  }

  [[nodiscard]] std::optional<Time> at_rest_since() const {
    Time last;
    for (const RunningNetwork& network : networks_) {
      const std::optional<Time> rest = network.at_rest_since();
      if (!rest) return std::nullopt;
      last = std::max(last, *rest);
    }
    return last;
  }

  // Returns when the last flow and step finished, or nothing until all have.
  std::optional<Time> traffic_end() {
    if (traffic_end_) return traffic_end_;
    Time end;
    for (const NetworkRecord& record : recorder_.networks()) {
      for (const JobRecord& job : record.jobs.jobs) {
        if (!job.finished()) return std::nullopt;
        // A plain flow ends with its last ACK, and not when a relay has passed that on.
        if (!job.steps.empty()) end = std::max(end, job.last_finish);
      }
    }
    for (RunningNetwork& network : networks_) {
      for (const ConnectionProgress& connection : network.read_connections()) {
        if (connection.messages_posted > 0 && connection.finish() == kNotReached) {
          return std::nullopt;
        }
        end = std::max(end, connection.finish());
      }
    }
    return traffic_end_ = end;
  }

  // After the run: whether more traffic would go just as if the run had not been. A connection
  // whose queue pairs take turns must then be back at its first.
  [[nodiscard]] bool is_as_new() const {
    for (const NetworkRecord& record : recorder_.networks()) {
      const Subnet& subnet = record.network.subnet();
      if (!subnet.jobs.empty() && !subnet.is_memoryless()) return false;
      for (ConnectionId id = 0; id < record.connections.size(); ++id) {
        if (record.connections[id].messages_posted % subnet.plan.connections[id].turns != 0) {
          return false;
        }
      }
    }
    return true;
  }

  Findings explain(Time stop) {
    Findings findings;
    for (std::size_t i = 0; i < explainers_.size(); ++i) {
      const NetworkRecord& record = recorder_.networks()[i];
      explainers_[i].finish(stop, record.connections, record.final_state, findings);
    }
    recorder_.move_samples_to(findings);
    return findings;
  }

  const RunOptions& options_;
  RunningNetworks running_;
  std::deque<RunningNetwork>& networks_;
  Time window_;
  Recorder recorder_;
  std::deque<Explainer> explainers_;  // By network, or none.
  // A stretch ends before each failure. So whether a late one still happens does not depend on the
  // bins.
  std::set<Time> failure_windows_{kEndOfTime};
  std::optional<Time> traffic_end_;
};

}  // namespace

Results simulate(std::span<const Subnet> subnets, const RunOptions& options) {
  return Driver{subnets, options}.run();
}

}  // namespace fabricsim::sim
