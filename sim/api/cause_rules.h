// What the exact and the sampled mode both go by when they explain a step.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string>

#include "sim/api/findings.h"
#include "sim/api/job.h"
#include "sim/base/format.h"

namespace fabricsim::sim {

inline constexpr std::size_t kPlacesPerKind = 4;
inline constexpr std::size_t kMostLegsShown = 1000;

// The picoseconds that the rules have found for one step. Each rule sees one transfer at a time, so
// together they may claim more than the step has lost.
class Claims {
 public:
  // A claim of these kinds is time that the critical path spent travelling. The ideal time has some
  // of that too, so they get only what the other kinds leave.
  static bool is_for_travel(CauseKind kind) {
    return kind == CauseKind::latency || kind == CauseKind::window || kind == CauseKind::placement;
  }

  void add(CauseKind kind, double picoseconds) {
    by_kind_[static_cast<std::size_t>(kind)] += picoseconds;
    (is_for_travel(kind) ? for_travel_ : for_delays_) += picoseconds;
  }
  [[nodiscard]] double for_delays() const { return for_delays_; }

  // Returns the share of a kind's claim that stands. It is zero if that cannot be told from
  // ordinary queueing.
  [[nodiscard]] double share_granted(CauseKind kind, const Findings::Step& step) const {
    constexpr double kLeastShareOfStep = 0.005;
    constexpr double kLeastShareOfTransfers = 0.04;
    const double lost = (step.actual - step.ideal).real();
    const double share =
        std::clamp(is_for_travel(kind) ? (lost - for_delays_) / std::max(1.0, for_travel_)
                                       : lost / std::max(1.0, for_delays_),
                   0.0, 1.0);
    const double least = is_for_travel(kind) || kind == CauseKind::straggler
                             ? kLeastShareOfStep * step.actual.real()
                             : kLeastShareOfTransfers * step.in_transfers.real();
    return share * by_kind_[static_cast<std::size_t>(kind)] < std::max(1.0, least) ? 0 : share;
  }

 private:
  std::array<double, kCauseNames.size()> by_kind_{};
  double for_delays_ = 0;
  double for_travel_ = 0;
};

// Adds to the last of a step's losses what rounding them down has left over, and returns what is
// still unexplained. `left` is the step's lost time less those losses.
inline Time absorb_rounding(std::span<Findings::Loss> losses, Time left) {
  if (losses.empty() || left.count() > std::ssize(losses)) return left;
  losses.back().lost += left;
  return {};
}

inline Findings::Place unexplained_place(std::uint32_t job) {
  return {.job = job,
          .kind = CauseKind::unexplained,
          .port = {},
          .where = "no one place",
          .evidence =
              "No rule accounts for this time. It includes ordinary queueing, waits behind the "
              "job's own "
              "traffic, and work of the GPUs that the ideal time leaves out"};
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
