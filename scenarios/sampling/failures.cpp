#include "scenarios/sampling/failures.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace fabricsim::scenarios::sampling {
namespace {

// Each failure or repair costs a pass. A Situation has one byte for the phase.
constexpr std::size_t kMostPhases = 32;
constexpr double kMostLoss = 0.01;

}  // namespace

void Failures::check(Time end) const {
  // Routes follow a failure a little later, and the run may end in between.
  Time until = end;
  for (const sim::Phase& phase : phases_) {
    if (phase.changed_at <= end) until = std::max(until, phase.start);
  }
  const sim::FaultPlan& faults = operations_.subnet().faults;
  for (const sim::PortChange& change : faults.changes) {
    if (change.at > until) break;
    if (change.stuck_pausing) {
      throw CannotSample{"a stuck NIC's pauses spread to traffic that shares no link with it"};
    }
    if (change.loss > kMostLoss) {
      throw CannotSample{"a link loses so much that its traffic may give up"};
    }
  }
  for (const sim::Rerouting& rerouting : faults.reroutings) {
    if (rerouting.at <= until && !rerouting.stranded.empty()) {
      throw CannotSample{"failures leave some queue pairs without a route"};
    }
  }
  if (phases_.size() >= sim::LinkMap::kHealthy ||
      (phases_.size() > kMostPhases && phases_[kMostPhases].start <= until)) {
    throw CannotSample{
        fmt::format("links fail or are repaired at more than {} times", kMostPhases - 1)};
  }
}

bool Failures::is_struck(OperationId id, std::size_t phase) {
  const auto [entry, is_new] = struck_.try_emplace({id, phase});
  if (!is_new) return entry->second;
  for (const std::size_t either : {phase - 1, phase}) {
    const std::vector<sim::PortLoad> loads = operations_.port_loads(id, either);
    for (const sim::PortChange& change :
         std::ranges::equal_range(operations_.subnet().faults.changes, phases_[phase].changed_at,
                                  {}, &sim::PortChange::at)) {
      entry->second |= std::ranges::binary_search(
          loads, operations_.links().layout().index_of(change.port), {}, &sim::PortLoad::port);
    }
  }
  return entry->second;
}

std::vector<std::uint32_t> Failures::struck_by(std::size_t phase, const Timeline& timeline) {
  std::vector<std::uint32_t> struck;
  if (!reroutes(phase, timeline.end)) return struck;
  for (std::uint32_t index = 0; index < timeline.transfers.size(); ++index) {
    const Transfer& transfer = timeline.transfers[index];
    if (transfer.situation.phase < phase && transfer.finish >= phases_[phase].changed_at &&
        is_struck(transfer.operation, phase)) {
      struck.push_back(index);
    }
  }
  return struck;
}

// Returns, by job, how often chance is expected to take the last packet of a message or its ACK. No
// later packet need reveal such a loss, so each may cost a timeout.
std::vector<double> Failures::tail_losses(const Timeline& timeline) {
  const sim::Subnet& subnet = operations_.subnet();
  std::map<sim::PortIndex, double> lossy_ports;
  for (const sim::PortChange& change : subnet.faults.changes) {
    if (change.loss > 0 && change.at < timeline.end) {
      lossy_ports[operations_.links().layout().index_of(change.port)] = change.loss;
    }
  }
  std::vector<double> losses(timeline.jobs.size());
  if (lossy_ports.empty() && subnet.config.link_loss == 0) return losses;

  const double queue_pairs =
      static_cast<double>(subnet.plan.queue_pairs.size()) /
      static_cast<double>(std::max<std::size_t>(1, subnet.plan.connections.size()));
  for (OperationId id = 0; id < operations_.all().size(); ++id) {
    const Operation& operation = operations_[id];
    if (!operation.uses_network) continue;
    double lost_bytes = 0;
    for (const sim::PortLoad& load : operations_.port_loads(id, sim::LinkMap::kHealthy)) {
      const auto lossy = lossy_ports.find(load.port);
      lost_bytes +=
          load.data * (lossy != lossy_ports.end() ? lossy->second : subnet.config.link_loss);
    }
    const double tails = 2 * operation.messages * std::max(1.0, queue_pairs);
    losses[operation.job] +=
        timeline.done[id] * tails * lost_bytes / std::max(1.0, operation.bytes);
  }
  return losses;
}

// Whether a transfer has to wait for a timeout when its link fails depends on single packets. Until
// routes converge, it also goes on sharing links here, though it is stopped.
std::vector<double> Failures::luck(const Timeline& timeline, double simulated) {
  const Time timeout = operations_.subnet().config.recovery.first_timeout;
  std::vector<double> shares = tail_losses(timeline);
  // The samples may well miss what happens less often than once in as many packets as they have.
  for (std::size_t job = 0; job < shares.size(); ++job) {
    shares[job] =
        std::min(shares[job], 1 / simulated) * timeout.real() / timeline.jobs[job].length_ps();
  }
  for (std::size_t phase = 1; phase < phases_.size(); ++phase) {
    const sim::Phase& change = phases_[phase];
    const bool loses =
        reroutes(phase, timeline.end) || (change.loss > 0 && change.start < timeline.end);
    if (!loses || change.is_healthy) continue;
    std::set<std::uint32_t> jobs;
    for (OperationId id = 0; id < operations_.all().size(); ++id) {
      if (!jobs.contains(operations_[id].job) && is_struck(id, phase)) {
        jobs.insert(operations_[id].job);
      }
    }
    const Time wait = timeout + change.start - change.changed_at;
    for (const std::uint32_t job : jobs) {
      shares[job] += wait.real() / timeline.jobs[job].length_ps();
    }
  }
  return shares;
}

}  // namespace fabricsim::scenarios::sampling
