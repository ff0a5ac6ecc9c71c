#include "scenarios/sampling/step_check.h"

#include <algorithm>
#include <cmath>

namespace fabricsim::scenarios::sampling {

double miss_of_whole_steps(const Operations& operations, const Timeline& timeline,
                           std::span<const SceneRun> runs, std::uint32_t job) {
  double miss = 0;
  double length = 0;
  for (const auto& run : runs) {
    const Item& focus = run.scene->items[run.scene->focus];
    if (!run.scene->is_whole_step || operations[focus.operation].job != job) continue;
    const std::size_t number = focus.occurrence / operations[focus.operation].per_step;
    if (number >= timeline.jobs[job].steps.size()) continue;
    const sim::StepTimes& step = timeline.jobs[job].steps[number].times;
    if (step.finish == kNotReached) continue;

    Time sampled_end;
    for (std::size_t item = 0; item < run.scene->items.size(); ++item) {
      if (operations[run.scene->items[item].operation].job != job) continue;
      sampled_end = std::max(sampled_end, run.sample.times[item].finish - run.scene->step_start);
    }
    Time end;
    for (const Transfer& transfer : timeline.transfers) {
      if (transfer.start < step.start || transfer.start >= step.finish ||
          operations[transfer.operation].job != job) {
        continue;
      }
      end = std::max(end, transfer.finish - step.start);
    }
    miss += (end - sampled_end).real();
    length += (step.finish - step.start).real();
  }
  return length > 0 ? std::abs(miss) / length : 0;
}

}  // namespace fabricsim::scenarios::sampling
