#include "scenarios/sampling/budget.h"

#include <algorithm>
#include <cmath>

namespace fabricsim::scenarios::sampling {
namespace {

constexpr double kLeastSeconds = 6;
constexpr double kSecondsPerNic = 0.003;
constexpr double kLargerFactor = 5;
constexpr double kMostLargerSeconds = 80;
constexpr double kShareOfExact = 0.25;
// Congestion control must be warmed up by running a scene several times.
constexpr double kFactorUnderControl = 4;
constexpr double kShareOfExactUnderControl = 0.4;

// Round figures from the machine of docs/internals/performance.md.
constexpr double kTasksPerSecond = 12e6;
constexpr double kQueuePairsPerSecond = 300e3;
// Two passes with transfers, and one in which communication takes no time.
constexpr double kUsualPasses = 3;

double usual_seconds(const sim::Subnet& subnet) {
  return kLeastSeconds + (kSecondsPerNic * static_cast<double>(subnet.network.nics.size()));
}

double within_exact_run(const sim::Subnet& subnet, double seconds, double exact_seconds) {
  return subnet.config.controls_congestion()
             ? std::min(kFactorUnderControl * seconds, kShareOfExactUnderControl * exact_seconds)
             : std::min(seconds, kShareOfExact * exact_seconds);
}

}  // namespace

double sample_budget(const sim::Subnet& subnet, double exact_seconds) {
  return within_exact_run(subnet, usual_seconds(subnet), exact_seconds);
}

double larger_budget(const sim::Subnet& subnet, double exact_seconds) {
  const double usual = usual_seconds(subnet);
  return within_exact_run(
      subnet, std::max(usual, std::min(kLargerFactor * usual, kMostLargerSeconds)), exact_seconds);
}

bool can_afford_exact_run(const sim::Subnet& subnet, double exact_seconds) {
  constexpr double kAffordableBudgets = 15;
  return exact_seconds <= kAffordableBudgets * sample_budget(subnet, HUGE_VAL);
}

double pass_seconds(const Plan& plan, std::size_t network) {
  double tasks = 0;
  for (const PlacedJob& job :
       std::ranges::equal_range(plan.jobs, network, {}, &PlacedJob::network)) {
    if (!job.program) continue;
    const traffic::Program& program = job.program->program();
    for (traffic::Rank rank = 0; rank < program.ranks(); ++rank) {
      tasks += static_cast<double>(program.script_of(rank).tasks().size() + 1) *
               static_cast<double>(job.program->pace().steps);
    }
  }
  return (tasks / kTasksPerSecond) +
         (static_cast<double>(plan.subnets[network].plan.queue_pairs.size()) /
          kQueuePairsPerSecond);
}

double sampled_seconds(const Plan& plan, double exact_seconds) {
  double seconds = 0;
  for (std::size_t network = 0; network < plan.subnets.size(); ++network) {
    if (plan.subnets[network].jobs.empty()) continue;
    seconds += sample_budget(plan.subnets[network], exact_seconds) +
               (kUsualPasses * pass_seconds(plan, network));
  }
  return std::min(seconds, exact_seconds);
}

}  // namespace fabricsim::scenarios::sampling
