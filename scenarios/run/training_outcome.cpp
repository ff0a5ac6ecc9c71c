#include "scenarios/run/training_outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "traffic/training/schedule.h"

namespace fabricsim::scenarios {
namespace {

template <class Part>
Time mean_of(std::span<const traffic::Rehearsal> rehearsals, Part part) {
  Int128 sum = 0;
  for (const traffic::Rehearsal& each : rehearsals) sum += std::invoke(part, each).count();
  return Time{static_cast<std::int64_t>(sum / std::ssize(rehearsals))};
}

// Makes the exposed times add up to `total`, and returns what is left for no kind.
Time fit_into(Time total, std::vector<StepTable::Communication>& kinds) {
  Time sum;
  for (const StepTable::Communication& kind : kinds) sum += kind.exposed;
  // A wait within a stage's bubble does not lengthen the step.
  const double scale = sum > total ? total.real() / sum.real() : 1;
  for (StepTable::Communication& kind : kinds) {
    kind.exposed = std::min(total, Time{std::llround(kind.exposed.real() * scale)});
    total -= kind.exposed;
  }
  return total;
}

}  // namespace

TrainingOutcome describe_training(const traffic::TrainingSetup& setup, std::int64_t ranks) {
  const std::int64_t replicas = ranks / setup.ranks_per_replica();
  const double tokens = static_cast<double>(replicas * setup.microbatches) *
                        static_cast<double>(setup.microbatch_size * setup.model.sequence);
  return {.parameters = setup.model.parameters(),
          .active_parameters = setup.model.active_parameters(),
          .tokens = tokens,
          .flops_per_gpu = tokens * setup.model.flops_per_token() / static_cast<double>(ranks),
          .overlaps_exchanges = overlaps_exchanges(setup),
          .step = {}};
}

std::string describe_split(const traffic::TrainingSetup& setup, std::int64_t ranks) {
  return fmt::format("tensor {} x {}pipeline {} x data {}{}", setup.tensor,
                     setup.context > 1 ? fmt::format("context {} x ", setup.context) : "",
                     setup.pipeline, ranks / setup.ranks_per_replica(),
                     setup.expert > 1 ? fmt::format(" (expert {})", setup.expert) : "");
}

StepTable step_table(std::span<const traffic::Rehearsal> rehearsals,
                     std::span<const traffic::KindTotals> kinds, Time exposed,
                     bool overlaps_exchanges) {
  using traffic::Rehearsal;
  StepTable table;
  table.compute = mean_of(rehearsals, &Rehearsal::compute);
  table.bubble = mean_of(rehearsals, &Rehearsal::length) - table.compute;
  for (const traffic::KindTotals& kind : kinds) {
    const Time in_any_case =
        mean_of(rehearsals, [&](const Rehearsal& each) { return each.waits.at(kind.kind); });
    const Time further = std::max(Time{}, kind.waited - in_any_case);
    Time hidden = kind.time - kind.waited;
    // A stage's wait for a message begins long before the message's own time does.
    if (kind.kind == "pipeline") hidden = overlaps_exchanges ? kind.time - further : Time{};
    table.kinds.push_back(
        {.kind = kind.kind, .exposed = further, .hidden = std::max(Time{}, hidden)});
  }
  const Time rest = fit_into(exposed, table.kinds);
  table.kinds.push_back({.kind = "elsewhere", .exposed = rest, .hidden = {}});
  return table;
}

}  // namespace fabricsim::scenarios
