#include "scenarios/sampling/transfer_runner.h"

#include <algorithm>
#include <utility>

#include "sim/base/random.h"

namespace fabricsim::scenarios::sampling {
namespace {

// A call is skewed if a rank came this share of the call's own time before the last.
constexpr double kSkew = 0.25;

// The transfers of an operation take its observations in turn, and so vary as the samples did. That
// matters, because a step waits for the slowest of its groups. If some observations were made at
// the same point of a step, only those count.
const Observation& choose(std::span<const Observation* const> seen, OperationId id,
                          std::uint32_t occurrence, const Operation& operation) {
  if (!are_all_of(seen, id)) {
    return *seen[fold(id, occurrence) % seen.size()];
  }
  const std::span alike = std::ranges::equal_range(seen, occurrence % operation.per_step, {},
                                                   &Observation::point_in_step);
  return alike.empty() ? *seen[occurrence % seen.size()]
                       : *alike[occurrence / operation.per_step % alike.size()];
}

}  // namespace

TransferRunner::TransferRunner(const TransferModel& model, const Corrections& corrections,
                               const Stalls& stalls, Timeline& timeline, OnDone on_done)
    : model_{model},
      corrections_{corrections},
      stalls_{stalls},
      timeline_{timeline},
      on_done_{std::move(on_done)},
      sharing_{model.operations.links().link_count(), model.looks},
      phases_{model.operations.links().phases()},
      states_(model.operations.all().size()) {
  timeline.done.resize(states_.size());
}

bool TransferRunner::takes_turns(const Operation& operation) const {
  return operation.is_write() && model_.operations.jobs()[operation.job].program != nullptr;
}

sim::RingQueue<OperationId>& TransferRunner::queue_of(const Operation& send) {
  return sends_[model_.operations.jobs()[send.job].first_connection + send.connection];
}

Transfer TransferRunner::next_transfer(Time now, OperationId id, Release released_by) {
  return {.start = now,
          .finish = now,
          .operation = id,
          .occurrence = states_[id].occurrences++,
          .released_by = released_by};
}

void TransferRunner::begin(Time now, OperationId id, std::span<const Time> calls,
                           Release released_by) {
  const Operation& operation = model_.operations[id];
  if (takes_turns(operation)) {
    sim::RingQueue<OperationId>& queue = queue_of(operation);
    queue.push(id);
    if (queue.size() > 1) return;
  }
  Transfer transfer = next_transfer(now, id, released_by);
  if (operation.uses_network && !calls.empty() && std::ranges::min(calls) < now) {
    transfer.first_lead = static_cast<std::uint32_t>(timeline_.leads.size());
    for (const Time call : calls) {
      timeline_.leads.push_back(static_cast<float>((now - call).real()));
    }
    // Neither end of a pair can do much without the other.
    transfer.situation.is_skewed =
        calls.size() > 2 &&
        (now - std::ranges::min(calls)).real() > kSkew * model_.timing_of(id).stream_of(operation);
  }
  start(now, {.transfer = transfer});
}

const TransferRunner::Choices& TransferRunner::choices_for(const Transfer& transfer) {
  OperationState& state = states_[transfer.operation];
  const std::size_t skew = transfer.situation.is_skewed ? 1 : 0;
  if (std::exchange(state.known_for[skew], phase_ + 1) == phase_ + 1) return state.choices[skew];
  Situation situation = transfer.situation;
  for (std::size_t crowding = 0; crowding < sim::kCrowdings; ++crowding) {
    situation.crowding = static_cast<sim::Crowding>(crowding);
    state.choices[skew][crowding] = corrections_.find(transfer.operation, situation).observations;
  }
  return state.choices[skew];
}

void TransferRunner::start(Time now, Active active) {
  Transfer& transfer = active.transfer;
  const OperationId id = transfer.operation;
  transfer.start = now;
  transfer.situation.phase = phase_;
  sim::Stream stream = model_.stream_of(id, phase_);
  stream.work = active.work;
  const Choices& choices = choices_for(transfer);
  for (std::size_t crowding = 0; crowding < sim::kCrowdings; ++crowding) {
    const std::span<const Observation* const> seen = choices[crowding];
    active.chosen[crowding] = nullptr;
    if (seen.empty()) continue;
    const Observation& chosen = choose(seen, id, transfer.occurrence, model_.operations[id]);
    stream.factors[crowding] = chosen.factor;
    active.chosen[crowding] = &chosen;
  }
  active.is_running = true;
  active.is_logged = model_.operations[id].uses_network || model_.operations[id].is_write();
  if (active.is_logged) {
    active.index = static_cast<std::uint32_t>(timeline_.transfers.size());
    timeline_.transfers.push_back(transfer);
  }
  const Slot slot = sharing_.start(now, stream, model_.timing_of(id).stages[active.stage].mark);
  if (slot == active_.size()) active_.emplace_back();
  active_[slot] = active;
  ++under_way_;
}

TransferRunner::Active TransferRunner::stop(Time now, Slot slot) {
  const sim::StreamHistory history = sharing_.stop(now, slot);
  active_[slot].is_running = false;
  --under_way_;
  Active active = active_[slot];
  active.transfer.finish = now;
  active.transfer.work = static_cast<float>(history.all_work());
  active.transfer.crowded_work = static_cast<float>(history.in_main_crowding(history.work));
  active.transfer.situation.crowding = history.main_crowding();
  return active;
}

void TransferRunner::log(const Active& active) {
  timeline_.done[active.transfer.operation] += active.transfer.work;
  if (active.is_logged) {
    timeline_.transfers[active.index] = active.transfer;
  } else if (active.transfer.situation.crowding != sim::Crowding::none) {
    timeline_.transfers.push_back(active.transfer);
  }
}

Release TransferRunner::release_of(const Active& active) {
  return active.is_logged ? Release{active.index, Release::Kind::transfer}
                          : active.transfer.released_by;
}

Time TransferRunner::next_time() {
  const Time next = sharing_.next_time();
  return phase_ + 1U < phases_.size() ? std::min(next, phases_[phase_ + 1].start) : next;
}

void TransferRunner::step() {
  const Time now = next_time();
  if (phase_ + 1U < phases_.size() && now == phases_[phase_ + 1].start) return change_phase(now);
  const std::optional<Slot> slot = sharing_.step();
  if (!slot) return;
  Active& active = active_[*slot];
  const std::vector<Timing::Stage>& stages = model_.timing_of(active.transfer.operation).stages;
  if (stages[active.stage].mark == 0) return finish(now, *slot);
  const Timing::Stage& stage = stages[active.stage++];
  sharing_.go_on(*slot, stages[active.stage].mark);
  on_done_(active.transfer.operation, stage.places, now + stage.delay, release_of(active));
}

void TransferRunner::finish(Time now, Slot slot) {
  Active active = stop(now, slot);
  Transfer& transfer = active.transfer;
  const OperationId id = transfer.operation;
  const Observation* const chosen =
      active.chosen[static_cast<std::size_t>(transfer.situation.crowding)];
  Time end = now + (chosen != nullptr ? chosen->delay : Time{});
  const Time ack_delay = chosen != nullptr ? chosen->ack_delay : Time{};
  if (const auto stall = stalls_.find({id, transfer.occurrence}); stall != stalls_.end()) {
    end += stall->second;
  }
  const Timing& timing = model_.timing_of(id);
  transfer.finish = end + timing.tail() + ack_delay;
  transfer.work = static_cast<float>(active.work);
  log(active);
  for (const Timing::Stage& stage : std::span{timing.stages}.subspan(active.stage)) {
    const bool is_last = &stage == &timing.stages.back();
    on_done_(id, stage.places, is_last ? transfer.finish : end + stage.delay, release_of(active));
  }

  const Operation& operation = model_.operations[id];
  if (!takes_turns(operation)) return;
  sim::RingQueue<OperationId>& queue = queue_of(operation);
  queue.pop();
  if (queue.empty()) return;
  start(now, {.transfer = next_transfer(now, queue.front(), release_of(active))});
}

// Each transfer goes on with the new rates and routes, as a new entry of the timeline.
void TransferRunner::change_phase(Time now) {
  std::vector<Active> moving;
  for (Slot slot = 0; slot < active_.size(); ++slot) {
    if (!active_[slot].is_running) continue;
    Active& active = moving.emplace_back(stop(now, slot));
    active.transfer.ends_transfer = false;
    log(active);
    active.work = std::max(0.0, active.work - active.transfer.work);
    active.transfer.released_by = release_of(active);
    active.transfer.first_lead = Transfer::kNoLeads;
    active.transfer.ends_transfer = true;
  }
  ++phase_;
  for (const Active& active : moving) start(now, active);
}

void TransferRunner::cut_short(Time now) {
  for (Slot slot = 0; slot < active_.size(); ++slot) {
    if (!active_[slot].is_running) continue;
    Active active = stop(now, slot);
    active.transfer.ends_transfer = false;
    log(active);
  }
}

}  // namespace fabricsim::scenarios::sampling
