// What is reported of a model job beside its times (docs/guide/training.md).
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "traffic/programs/program_plan.h"
#include "traffic/programs/rehearsal.h"
#include "traffic/training/setup.h"

namespace fabricsim::scenarios {

// Where a rank's time goes, as the mean over ranks and steps. The compute, the bubble and the
// exposed times add up to the step without its barrier.
struct StepTable {
  struct Communication {
    std::string kind;
    Time exposed;
    Time hidden;  // It ran while the rank computed, or waited for something else.
  };
  Time compute;
  Time bubble;  // The time that a rank would be idle even if communication were instant.
  // The last is "elsewhere": the wait at the end of the step for other ranks' communication.
  std::vector<Communication> kinds;
};

struct TimedPass {
  traffic::Program::Pass pass;
  Time start;
  Time finish;
};

struct TrainingOutcome {
  double parameters = 0;
  double active_parameters = 0;
  double tokens = 0;                // In one step, over all replicas.
  double flops_per_gpu = 0;         // The model's in one step, without recomputation.
  bool overlaps_exchanges = false;  // Whether its stages compute while their messages travel.
  std::optional<StepTable> step;    // Only if all steps finished.
  std::vector<TimedPass> passes{};  // Of the first step, by stage and in the order of its schedule.

  [[nodiscard]] double tokens_per_second(Time step_time) const {
    return tokens / step_time.real() * 1e12;
  }
  [[nodiscard]] double teraflops_per_gpu(Time step_time) const {
    return flops_per_gpu / step_time.real();
  }
};

TrainingOutcome describe_training(const traffic::TrainingSetup& setup, std::int64_t ranks);

// Returns text such as "tensor 8 x pipeline 4 x data 2".
std::string describe_split(const traffic::TrainingSetup& setup, std::int64_t ranks);

// `rehearsals` has one for each step, or one for all. `exposed` is how much longer the mean step
// took than they do.
StepTable step_table(std::span<const traffic::Rehearsal> rehearsals,
                     std::span<const traffic::KindTotals> kinds, Time exposed,
                     bool overlaps_exchanges);

}  // namespace fabricsim::scenarios
