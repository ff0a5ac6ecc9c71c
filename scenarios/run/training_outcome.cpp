#include "scenarios/run/training_outcome.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace fabricsim::scenarios {
namespace {

template <class Part>
Time mean_of(std::span<const traffic::Rehearsal> rehearsals, Part part) {
  Int128 sum = 0;
  for (const traffic::Rehearsal& each : rehearsals) sum += std::invoke(part, each).count();
  return Time{static_cast<std::int64_t>(sum / std::ssize(rehearsals))};
}

// Makes the exposed times add up to `total`. What their own waits leave is spent waiting for other
// ranks: for other stages if there are any, and else for the slowest group of the costliest kind.
void share_out(Time total, std::vector<StepTable::Communication>& kinds) {
  using Communication = StepTable::Communication;
  auto rest = std::ranges::find(kinds, "pipeline", &Communication::kind);
  if (rest == kinds.end()) rest = std::ranges::max_element(kinds, {}, &Communication::exposed);
  if (rest == kinds.end()) return;
  rest->exposed = {};
  Time others;
  for (const Communication& kind : kinds) others += kind.exposed;
  // A wait within a stage's bubble does not lengthen the step.
  const double scale = others > total ? total.real() / others.real() : 1;
  Time left = total;
  for (Communication& kind : kinds) {
    kind.exposed = std::min(left, Time{std::llround(kind.exposed.real() * scale)});
    left -= kind.exposed;
  }
  rest->exposed = left;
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
          .step = {}};
}

std::string describe_split(const traffic::TrainingSetup& setup, std::int64_t ranks) {
  return fmt::format("tensor {} x {}pipeline {} x data {}{}", setup.tensor,
                     setup.context > 1 ? fmt::format("context {} x ", setup.context) : "",
                     setup.pipeline, ranks / setup.ranks_per_replica(),
                     setup.expert > 1 ? fmt::format(" (expert {})", setup.expert) : "");
}

StepTable step_table(std::span<const traffic::Rehearsal> rehearsals,
                     std::span<const traffic::KindTotals> kinds, Time exposed) {
  using traffic::Rehearsal;
  StepTable table;
  table.compute = mean_of(rehearsals, &Rehearsal::compute);
  table.bubble = mean_of(rehearsals, &Rehearsal::length) - table.compute;
  for (const traffic::KindTotals& kind : kinds) {
    const Time in_any_case =
        mean_of(rehearsals, [&](const Rehearsal& each) { return each.waits.at(kind.kind); });
    table.kinds.push_back(
        {.kind = kind.kind, .exposed = std::max(Time{}, kind.waited - in_any_case), .hidden = {}});
  }
  share_out(exposed, table.kinds);
  for (std::size_t i = 0; i < kinds.size(); ++i) {
    // A stage's wait for a message begins long before the message's own time does.
    const Time unhidden = kinds[i].kind == "pipeline" ? table.kinds[i].exposed : kinds[i].waited;
    table.kinds[i].hidden = std::max(Time{}, kinds[i].time - unhidden);
  }
  return table;
}

}  // namespace fabricsim::scenarios
