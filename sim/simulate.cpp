#include "sim/simulate.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/engine/reference_executor.h"
#include "sim/engine/window_executor.h"
#include "sim/format.h"
#include "sim/model/cluster.h"
#include "sim/record/recorder.h"

namespace fabricsim::sim {
namespace {

// Often enough for a progress bar, and for the switches' logs of pauses to stay short.
constexpr std::int64_t kWindowsPerStretch = 256;

void start_jobs(const Cluster& cluster, auto& executor) {
  for (const Cluster::Part& part : cluster.parts()) {
    for (std::uint32_t job = 0; job < part.endpoints.jobs.size(); ++job) {
      for (const NodeId server : part.endpoints.jobs[job].job->servers()) {
        executor.seed(part.endpoints.first_unit + server,
                      {.kind = Message::Kind::start_job, .subject = job});
      }
    }
  }
}

struct Stop {
  Time time;
  bool at_limit = false;
};

Stop drive(auto& executor, Recorder& recorder, Time window, const RunOptions& options) {
  const Time limit = options.time_limit + 1_ps;
  Time reached;
  while (const std::optional<Time> next = executor.next_time()) {
    if (*next >= limit || reached == limit) return {.time = options.time_limit, .at_limit = true};
    const Time window_start = window * (next->count() / window.count());
    const Time bin_end = recorder.catch_up(window_start);
    reached = std::min({bin_end, window_start + (window * kWindowsPerStretch), limit});
    executor.run_until(reached);
    if (options.on_progress) options.on_progress(reached, recorder.progress());
  }
  return {.time = executor.last_event_time()};
}

bool jobs_finished(std::span<const Subnet> subnets) {
  return std::ranges::all_of(subnets, [](const Subnet& subnet) {
    return std::ranges::all_of(subnet.jobs, &Job::finished);
  });
}

std::string name_cause(const Results& results, Stop stop) {
  const auto stranded = std::ranges::count(results.flows, kNotReached, &FlowRecord::finish);
  const std::string state =
      fmt::format("{} of {} flows are unfinished", stranded, results.flows.size());
  if (results.totals.drops > 0) {
    const PortRecord& worst = *std::ranges::max_element(
        results.ports, {}, [](const PortRecord& port) { return port.counters.drops; });
    return fmt::format(
        "{}{} packets were dropped for lack of PFC headroom, most at {} port {} (from {}), and "
        "lost packets are not sent again; {}",
        stop.at_limit ? "the time limit was reached; " : "", results.totals.drops,
        results.node_names[worst.node], worst.port, results.node_names[worst.peer], state);
  }
  if (stop.at_limit) {
    return fmt::format("the time limit of {} was reached; {}", readable(stop.time), state);
  }
  return fmt::format("deadlock at {}: nothing can move, and {}", readable(stop.time), state);
}

Time traffic_end(const Results& results) {
  Time end;
  for (const FlowRecord& flow : results.flows) end = std::max(end, flow.finish);
  for (const StepRecord& step : results.steps) end = std::max(end, step.times.finish);
  return end;
}

}  // namespace

Results simulate(std::span<const Subnet> subnets, const RunOptions& options) {
  Cluster cluster{subnets, options.seed};
  WindowPlan plan = plan_windows(cluster.lookahead());
  const Time window = plan.window;
  Recorder recorder{cluster, window, options.series_cells};
  const auto run = [&](auto executor) {
    start_jobs(cluster, executor);
    return drive(executor, recorder, window, options);
  };
  const Stop stop = options.engine == Engine::windows
                        ? run(WindowExecutor{cluster, std::move(plan)})
                        : run(ReferenceExecutor{cluster, cluster.lookahead().units});

  Results results = recorder.finish(stop.time);
  const bool completed = jobs_finished(subnets) &&
                         std::ranges::count(results.flows, kNotReached, &FlowRecord::finish) == 0;
  results.end = completed ? traffic_end(results) : stop.time;
  if (!completed) results.failure = name_cause(results, stop);
  return results;
}

}  // namespace fabricsim::sim
