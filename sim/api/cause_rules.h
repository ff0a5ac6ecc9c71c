// What the exact and the sampled mode both go by when they explain a step.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "sim/api/findings.h"
#include "sim/api/job.h"
#include "sim/base/format.h"

namespace fabricsim::sim {

inline constexpr std::size_t kPlacesPerKind = 4;
inline constexpr std::size_t kMostLegsShown = 1000;

// Returns the picoseconds that a kind of cause must have cost to be reported. Less cannot be told
// from ordinary queueing. `transfer_ps` is the time that the step's critical path spent in
// transfers.
inline double least_notable_loss(CauseKind kind, double step_ps, double transfer_ps) {
  return std::max(1.0, kind == CauseKind::straggler ? 0.005 * step_ps : 0.04 * transfer_ps);
}

inline std::string name_straggler(const Job& job, const Network& network, GpuId gpu) {
  return fmt::format("rank {} ({} GPU {})", job.rank_on(gpu),
                     network.nodes[network.server_of(gpu)].name, gpu);
}

inline std::string straggler_evidence(const std::string& name, Time from, Time to) {
  return fmt::format("{} computed for {} longer than usual, until {}, and the job waited", name,
                     readable(to - from), readable(to));
}

}  // namespace fabricsim::sim
