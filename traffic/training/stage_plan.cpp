#include "traffic/training/stage_plan.h"

#include <algorithm>

namespace fabricsim::traffic {
namespace {

using Actions = std::vector<Action>;
using Kind = Action::Kind;

class StagePlanner {
 public:
  StagePlanner(const TrainingSetup& setup, const ModelBlocks& model,
               std::span<const std::int64_t> starts, std::int64_t stage)
      : setup_{setup}, model_{model}, most_actions_{kMaxTasks / setup.pipeline} {
    for (std::int64_t chunk = stage; chunk < setup.chunks(); chunk += setup.pipeline) {
      if (chunk == 0) plan_.blocks.push_back({&model.embedding, chunk});
      for (std::int64_t layer = starts[chunk]; layer < starts[chunk + 1]; ++layer) {
        plan_.blocks.push_back({&model.attention, chunk});
        plan_.blocks.push_back(
            {setup.model.has_experts(layer) ? &model.experts : &model.dense, chunk, false});
      }
      if (chunk + 1 == setup.chunks()) plan_.blocks.push_back({&model.output, chunk});
    }
  }

  StagePlan plan(std::span<const Turn> turns) && {
    for (const auto& [forward_pass, backward_pass] : turns) {
      const Actions forward = forward_pass ? actions_of(*forward_pass, false) : Actions{};
      const Actions backward = backward_pass ? actions_of(*backward_pass, true) : Actions{};
      if (setup_.pairs_passes() && forward_pass && backward_pass) {
        add_together(forward, backward);
      } else {
        for (const Actions* const pass : {&forward, &backward}) {
          std::ranges::copy(*pass, std::back_inserter(plan_.actions));
        }
      }
      if (plan_.actions.size() > most_actions_) throw too_many_operations();
    }
    return std::move(plan_);
  }

 private:
  void add_block(std::size_t place, const Pass& pass, bool is_backward, Actions& actions) const {
    const bool every_pass = regathers_weights(setup_);
    if (every_pass || (!is_backward && pass.microbatch == 0)) {
      actions.push_back({.kind = Kind::use_weights, .block = place, .is_backward = is_backward});
    }
    const Block& block = *plan_.blocks[place].block;
    for (const Work& work : is_backward ? block.backward : block.forward) {
      if (work.flops > 0 || work.call) actions.push_back({.work = work});
    }
    if (is_backward && (every_pass || pass.microbatch + 1 == setup_.microbatches)) {
      actions.push_back({.kind = Kind::reduce_gradients, .block = place});
    }
    if (actions.size() > most_actions_) throw too_many_operations();
  }

  Actions actions_of(const Pass& pass, bool is_backward) {
    Actions actions;
    const auto exchange = [&](Kind kind, GroupRole group, bool with_next_chunk) {
      if (pass.chunk == (with_next_chunk ? setup_.chunks() - 1 : 0)) return;
      actions.push_back(
          {.kind = kind,
           .work = {.group = group, .call = Request{Collective::send, model_.between_stages}}});
    };
    exchange(Kind::receive, is_backward ? GroupRole::gradients_in : GroupRole::activations_in,
             is_backward);
    const auto held = std::ranges::equal_range(plan_.blocks, pass.chunk, {}, &HeldBlock::chunk);
    const auto first = static_cast<std::size_t>(held.begin() - plan_.blocks.begin());
    for (std::size_t turn = 0; turn < held.size(); ++turn) {
      add_block(first + (is_backward ? held.size() - 1 - turn : turn), pass, is_backward, actions);
    }
    exchange(Kind::send, is_backward ? GroupRole::gradients_out : GroupRole::activations_out,
             !is_backward);
    for (Action& action : actions) action.pass = static_cast<std::uint32_t>(plan_.passes.size());
    plan_.passes.push_back(
        {pass.chunk % setup_.pipeline, pass.microbatch, pass.chunk, is_backward});
    return actions;
  }

  // The two passes take turns at the expert group, so that each computes while the other's tokens
  // travel (Megatron-LM's core/models/common/model_chunk_schedule_plan.py).
  void add_together(std::span<const Action> forward, std::span<const Action> backward) {
    plan_.actions.push_back({.kind = Kind::fork});
    std::array lanes{forward, backward};
    for (std::uint8_t lane = 1; !lanes[0].empty() || !lanes[1].empty(); lane ^= 1U) {
      for (bool has_exchanged = false; !has_exchanged && !lanes[lane].empty();
           lanes[lane] = lanes[lane].subspan(1)) {
        Action& action = plan_.actions.emplace_back(lanes[lane].front());
        action.lane = lane;
        has_exchanged = action.work.group == GroupRole::expert;
      }
    }
    plan_.actions.push_back({.kind = Kind::join});
  }

  const TrainingSetup& setup_;
  const ModelBlocks& model_;
  std::size_t most_actions_;
  StagePlan plan_;
};

}  // namespace

StagePlan plan_stage(const TrainingSetup& setup, const ModelBlocks& model,
                     std::span<const std::int64_t> starts_of_chunks, std::int64_t stage) {
  return StagePlanner{setup, model, starts_of_chunks, stage}.plan(schedule_of(setup, stage));
}

}  // namespace fabricsim::traffic
