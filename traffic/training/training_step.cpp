#include "traffic/training/training_step.h"

#include <algorithm>

#include "traffic/training/layout_check.h"
#include "traffic/training/stage_script.h"

namespace fabricsim::traffic {

Program training_step(const TrainingSetup& setup, Rank ranks,
                      std::span<const double> expert_shares) {
  check_layout(setup, ranks);
  // Each microbatch computes in every turn of every layer, and passes every chunk, both ways.
  const double per_microbatch =
      (static_cast<double>(setup.model.layers) * static_cast<double>(setup.context + 1)) +
      static_cast<double>(setup.chunks());
  if (2 * per_microbatch * static_cast<double>(setup.microbatches) > kMaxTasks) {
    throw too_many_operations();
  }

  Program program;
  const RankGroups groups{setup, ranks, program};
  const ModelBlocks blocks{setup};
  const std::vector<std::int64_t> starts = chunk_starts(setup);
  for (std::int64_t stage = 0; stage < setup.pipeline; ++stage) {
    const StagePlan plan = plan_stage(setup, blocks, starts, stage);
    program.scripts.push_back(
        write_stage_script(setup, groups, plan, stage, program.passes.size()));
    std::ranges::copy(plan.passes, std::back_inserter(program.passes));
    std::ranges::find(program.rank_setups, stage, &Program::RankSetup::script)->times_passes = true;
  }
  if (expert_shares.empty()) return program;
  for (Program::RankSetup& rank : program.rank_setups) {
    const Rank place = rank.memberships[static_cast<std::size_t>(GroupRole::expert)].place;
    rank.expert_load =
        expert_shares[place / setup.ranks_per_expert()] * static_cast<double>(setup.expert);
  }
  return program;
}

}  // namespace fabricsim::traffic
