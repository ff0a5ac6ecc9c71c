#include "sim/explain/diagnosis.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "sim/base/format.h"
#include "sim/record/layout.h"

namespace fabricsim::sim {
namespace {

// A held queue can move again once the next switch sends on any packet that came from it.
class WaitGraph {
 public:
  WaitGraph(const Network& network, std::span<const WaitingQueue> queues)
      : waits_for_(queues.size()), frozen_(queues.size()) {
    std::map<std::pair<Endpoint, TrafficClass>, std::vector<std::size_t>> holders;
    for (std::size_t id = 0; id < queues.size(); ++id) {
      for (const PortId ingress : queues[id].ingresses) {
        holders[{{queues[id].port.node, ingress}, queues[id].traffic_class}].push_back(id);
      }
    }
    for (std::size_t id = 0; id < queues.size(); ++id) {
      const Link& link = network.link_at(queues[id].port);
      waits_for_[id] = holders[{{link.peer, link.peer_port}, queues[id].traffic_class}];
      frozen_[id] = queues[id].held && (network.is_server(link.peer) || !waits_for_[id].empty());
    }
    settle([&](std::size_t id) { return std::ranges::all_of(waits_for_[id], is_frozen()); });
    // What waits only for a NIC is on no cycle.
    settle([&](std::size_t id) { return std::ranges::any_of(waits_for_[id], is_frozen()); });
  }

  // Returns the queues of one cycle of waits, or none if there is no cycle.
  [[nodiscard]] std::vector<std::size_t> cycle() const {
    std::vector<std::size_t> path;
    std::size_t id = std::ranges::find(frozen_, true) - frozen_.begin();
    if (id == frozen_.size()) return path;
    while (std::ranges::count(path, id) == 0) {
      path.push_back(id);
      id = *std::ranges::find_if(waits_for_[id], is_frozen());
    }
    path.erase(path.begin(), std::ranges::find(path, id));
    return path;
  }

 private:
  [[nodiscard]] std::function<bool(std::size_t)> is_frozen() const {
    return [this](std::size_t id) { return frozen_[id]; };
  }

  void settle(const auto& stays_frozen) {
    for (bool changed = true; std::exchange(changed, false);) {
      for (std::size_t id = 0; id < frozen_.size(); ++id) {
        if (!frozen_[id] || stays_frozen(id)) continue;
        frozen_[id] = false;
        changed = true;
      }
    }
  }

  std::vector<std::vector<std::size_t>> waits_for_;
  std::vector<bool> frozen_;
};

void name_deadlock(const Subnet& subnet, const FinalState& state, std::vector<Halt>& halts) {
  const std::vector<std::size_t> cycle = WaitGraph{subnet.network, state.queues}.cycle();
  if (cycle.empty()) return;
  const Layout layout{subnet.network};
  std::string ports;
  std::vector<Endpoint> ends;
  for (const std::size_t id : cycle) {
    ports += layout.name_port(layout.index_of(ends.emplace_back(state.queues[id].port))) + " -> ";
  }
  ports += layout.name_port(layout.index_of(ends.front()));
  const bool by_pfc = subnet.config.switches.flow_control == FlowControl::pfc;
  halts.push_back({CauseKind::deadlock, ports,
                   fmt::format("{} deadlock, in which each port waits for the next: {}{}",
                               by_pfc ? "PFC" : "credit", ports,
                               by_pfc && !subnet.config.switches.pfc.watchdog
                                   ? " (switch.pfc.watchdog would break it)"
                                   : ""),
                   ends});
}

void name_pause_storm(const Subnet& subnet, const FinalState& state, std::vector<Halt>& halts) {
  for (const WaitingQueue& queue : state.queues) {
    const Link& link = subnet.network.link_at(queue.port);
    if (!queue.held || !subnet.network.is_server(link.peer)) continue;
    const Layout layout{subnet.network};
    const std::string stuck = layout.name_port(layout.index_of({link.peer, link.peer_port}));
    halts.push_back({CauseKind::failure, stuck,
                     fmt::format("{} is stuck sending PAUSE, and holds {}", stuck,
                                 layout.name_port(layout.index_of(queue.port)))});
    return;
  }
}

void name_exhausted_retries(const Subnet& subnet, const FinalState& state,
                            std::vector<Halt>& halts) {
  if (state.retries_exhausted.empty()) return;
  const RetriesExhausted first =
      std::ranges::min(state.retries_exhausted, {}, &RetriesExhausted::time);
  const ConnectionPlan route =
      subnet.nic_route(subnet.plan.queue_pairs[first.queue_pair].connection);
  const std::string ends = fmt::format("from {} to {}", subnet.network.describe(route.relay),
                                       subnet.network.describe(route.destination));
  const std::vector<Rerouting>& reroutings = subnet.faults.reroutings;
  const auto later = std::ranges::upper_bound(reroutings, first.time, {}, &Rerouting::at);
  if (later != reroutings.begin() &&
      std::ranges::count(std::prev(later)->stranded, first.queue_pair) > 0) {
    halts.push_back({CauseKind::failure, "the way " + ends, "failures leave no route " + ends});
  }
  const bool was_cut = std::ranges::any_of(subnet.faults.changes, [&](const PortChange& change) {
    return change.down && change.at <= first.time;
  });
  halts.push_back(
      {was_cut ? CauseKind::failure : CauseKind::loss, "the way " + ends,
       fmt::format("retries were exhausted (transport.retries is {}) on {} of the queue pairs, "
                   "first at {} {}",
                   subnet.config.recovery.retries, state.retries_exhausted.size(),
                   readable(first.time), ends)});
}

std::string name_drops(const Results& results) {
  const PortRecord& worst = *std::ranges::max_element(
      results.ports, {}, [](const PortRecord& port) { return port.counters.drops; });
  return fmt::format("packets dropped: {}, most at {} port {} (its peer is {})",
                     describe_drops(results.totals), results.node_names[worst.node], worst.port,
                     results.node_names[worst.peer]);
}

std::string name_unfinished(const Results& results) {
  const auto step = std::ranges::find(results.steps, kNotReached,
                                      [](const StepRecord& each) { return each.times.finish; });
  std::string flows = fmt::format(
      "{} of {} flows are unfinished",
      std::ranges::count(results.flows, kNotReached, &FlowRecord::finish), results.flows.size());
  if (step == results.steps.end()) return flows;
  return fmt::format("job {} is in step {}, and {}", results.job_names[step->job], step->step,
                     flows);
}

}  // namespace

std::vector<Halt> find_halts(const Subnet& subnet, const FinalState& state) {
  std::vector<Halt> halts;
  for (const auto name : {name_deadlock, name_pause_storm, name_exhausted_retries}) {
    name(subnet, state, halts);
  }
  return halts;
}

std::string name_cause(const std::deque<NetworkRecord>& networks, const Results& results,
                       bool at_limit) {
  std::vector<std::string> causes;
  if (results.interrupted) {
    causes.push_back("the run was interrupted at " + readable(results.end));
  } else if (at_limit) {
    causes.push_back(fmt::format("the time limit of {} was reached", readable(results.end)));
  }
  for (const NetworkRecord& record : networks) {
    for (const Halt& halt : find_halts(record.network.subnet(), record.final_state)) {
      causes.push_back(halt.text);
    }
  }
  if (causes.empty()) {
    causes.push_back("nothing can move after " + readable(results.end));
    for (const JobTotals& job : results.job_totals) {
      if (job.first_wait) causes.push_back(job.first_wait->second);
    }
  }
  if (results.totals.drops > 0) causes.push_back(name_drops(results));
  causes.push_back(name_unfinished(results));
  return fmt::format("{}", fmt::join(causes, "; "));
}

}  // namespace fabricsim::sim
