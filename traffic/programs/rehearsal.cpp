#include "traffic/programs/rehearsal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <variant>
#include <vector>

#include "sim/base/event_queue.h"
#include "traffic/programs/progress.h"
#include "traffic/programs/wait_ledger.h"

namespace fabricsim::traffic {
namespace {

struct DryRunResult {
  Rehearsal rehearsal;
  std::string deadlock;
};

// A small event simulation of one step, in which nothing contends with anything but the sends of
// one rank.
class DryRun {
 public:
  // With `plan`, communication takes its ideal time.
  DryRun(const Program& program, const Pace& pace, bool skips_wildcard_receives,
         const ProgramPlan* plan = nullptr)
      : program_{program},
        pace_{pace},
        plan_{plan},
        ledgers_(program.ranks()),
        arrived_(program.groups.size()),
        waits_(program.groups.size()) {
    ranks_.reserve(program.ranks());
    for (Rank rank = 0; rank < program.ranks(); ++rank) {
      ranks_.emplace_back(program.script_of(rank), skips_wildcard_receives);
    }
  }

  DryRunResult run(std::int64_t step) {
    for (Rank rank = 0; rank < program_.ranks(); ++rank) {
      compute(pace_.start_delay(rank, step), rank, kStart);
    }
    while (!events_.empty()) {
      now_ = events_.next_time();
      const auto [rank, task] = events_.pop();
      finish(rank, task);
      while (!runnable_.empty()) {
        const Rank next = runnable_.back();
        runnable_.pop_back();
        while (const std::optional<TaskId> begun = ranks_[next].begin_next()) begin(next, *begun);
        if (ranks_[next].done()) ledgers_[next].on_script_done(now_, waits_);
      }
    }
    const auto stuck = std::ranges::find(ranks_, false, &Progress::done);
    return {.rehearsal = rehearsal(),
            .deadlock = stuck == ranks_.end()
                            ? ""
                            : trace_waits(static_cast<Rank>(stuck - ranks_.begin()))};
  }

 private:
  static constexpr TaskId kStart = std::numeric_limits<TaskId>::max();

  using Caller = std::pair<Rank, TaskId>;

  [[nodiscard]] Rehearsal rehearsal() const {
    const auto mean = [&](Int128 sum) {
      return Time{static_cast<std::int64_t>(sum / program_.ranks())};
    };
    std::map<std::string, Int128> by_kind;
    for (std::size_t group = 0; group < waits_.size(); ++group) {
      by_kind[program_.groups[group].kind] += waits_[group];
    }
    Rehearsal result{.length = now_, .compute = mean(computed_), .waits = {}};
    for (const auto& [kind, sum] : by_kind) result.waits[kind] = mean(sum);
    return result;
  }

  void compute(Time delay, Rank rank, TaskId task) {
    computed_ += delay.count();
    events_.push(std::min(now_ + delay, kEndOfTime), {rank, task});
  }

  void begin(Rank rank, TaskId task) {
    const Task& begun = program_.script_of(rank).tasks()[task];
    const auto& action = begun.action;
    ledgers_[rank].on_begun(begun, now_, waits_);
    if (const auto* span = std::get_if<Compute>(&action)) {
      return compute(pace_.compute_time(program_.duration_on(rank, *span), rank), rank, task);
    }
    if (const auto* send = std::get_if<Send>(&action)) {
      return finish_in(time_to_send(rank, *send), rank, task);
    }
    const auto& call = std::get<CollectiveCall>(action);
    const std::uint32_t group = program_.rank_setups[rank].memberships[call.membership].group;
    arrived_[group].emplace_back(rank, task);
    if (arrived_[group].size() < program_.groups[group].ranks.size()) return;
    const Time time =
        plan_ != nullptr
            ? plan_->collectives.prepared(plan_->first_members[group], call.request).ideal
            : Time{};
    for (const auto& [member, join] : arrived_[group]) finish_in(time, member, join);
    arrived_[group].clear();
  }

  // A rank's sends leave one after another, by its NIC or by its scale-up link.
  Time time_to_send(Rank rank, const Send& send) {
    if (plan_ == nullptr) return {};
    const BestCase& hardware = plan_->collectives.method().hardware;
    const bool is_near = plan_->gpus[rank].domain == plan_->gpus[send.to].domain;
    const double sending =
        picoseconds_for(send.size.real(), is_near ? hardware.scale_up.rate.real()
                                                  : hardware.nic_payload_bits_per_second);
    Time& free_at = links_free_at_[{rank, is_near}];
    free_at =
        Time{std::llround(std::min(std::max(free_at, now_).real() + sending, kEndOfTime.real()))};
    return free_at - now_ + (is_near ? hardware.scale_up.latency : hardware.nic_to_nic);
  }

  void finish_in(Time delay, Rank rank, TaskId task) {
    delay == Time{} ? finish(rank, task)
                    : events_.push(std::min(now_ + delay, kEndOfTime), {rank, task});
  }

  void finish(Rank rank, TaskId task) {
    if (task == kStart) {
      ranks_[rank].restart();
      ledgers_[rank].restart(now_);
      return runnable_.push_back(rank);
    }
    const auto& action = program_.script_of(rank).tasks()[task].action;
    if (const auto* send = std::get_if<Send>(&action)) {
      ranks_[send->to].deliver(rank, send->tag);
      runnable_.push_back(send->to);
    } else if (const auto* call = std::get_if<CollectiveCall>(&action)) {
      ledgers_[rank].on_call_finished(
          *call, program_.rank_setups[rank].memberships[call->membership].group);
    } else {
      ledgers_[rank].on_computed(now_);
    }
    ranks_[rank].finish(task);
    runnable_.push_back(rank);
  }

  // Appends to `waits` what `rank` is blocked on. Returns the rank that it waits for, or kAnyRank
  // if that is not known.
  Rank note_wait(Rank rank, std::vector<std::string>& waits) const {
    const Script& script = program_.script_of(rank);
    for (const Program::GroupMembership& membership : program_.rank_setups[rank].memberships) {
      if (membership.group == Program::kNoGroup.group) continue;
      const std::map<Rank, TaskId> present{arrived_[membership.group].begin(),
                                           arrived_[membership.group].end()};
      if (!present.contains(rank)) continue;
      const Rank absent = *std::ranges::find_if(program_.groups[membership.group].ranks,
                                                [&](Rank each) { return !present.contains(each); });
      const TaskId join = present.at(rank);
      waits.push_back(fmt::format("rank {} waits at {} for rank {} to join its {}", rank,
                                  script.place_of(join), absent,
                                  name_of(script.collective_call(join).request.collective)));
      return absent;
    }
    const std::optional<TaskId> receive = ranks_[rank].any_waiting_receive();
    if (!receive) return kAnyRank;
    waits.push_back(describe_wait(program_, rank, *receive));
    return std::get<Receive>(script.tasks()[*receive].action).from;
  }

  [[nodiscard]] std::string trace_waits(Rank rank) const {
    constexpr std::size_t kMostShown = 4;
    std::vector<std::string> waits;
    std::set<Rank> seen{kAnyRank};
    while (waits.size() < kMostShown && seen.insert(rank).second) rank = note_wait(rank, waits);
    return fmt::format("{}{}", fmt::join(waits, "; "), seen.contains(rank) ? "" : "; and so on");
  }

  const Program& program_;
  const Pace& pace_;
  const ProgramPlan* plan_;
  std::map<std::pair<Rank, bool>, Time> links_free_at_;
  std::vector<Progress> ranks_;
  std::vector<WaitLedger> ledgers_;
  std::vector<std::vector<Caller>> arrived_;  // By group.
  std::vector<Int128> waits_;                 // By group, in picoseconds.
  Int128 computed_ = 0;
  std::vector<Rank> runnable_;      // Ranks that may have a task ready.
  sim::EventQueue<Caller> events_;  // The ends of tasks that take time.
  Time now_;
};

// A wildcard receive may take a message here that another receive needs. If that deadlocks, the
// step runs again with wildcard receives skipped.
Rehearsal run_to_end(const Program& program, const Pace& pace, std::int64_t step,
                     const ProgramPlan* plan) {
  const DryRunResult exact = DryRun{program, pace, false, plan}.run(step);
  return exact.deadlock.empty() ? exact.rehearsal
                                : DryRun{program, pace, true, plan}.run(step).rehearsal;
}

}  // namespace

// Wildcard receives are skipped, because which message one takes depends on the timing.
std::string find_deadlock(const Program& program) {
  return DryRun{program, {}, true}.run(0).deadlock;
}

Rehearsal rehearse(const Program& program, const Pace& pace, std::int64_t step) {
  return run_to_end(program, pace, step, nullptr);
}

Time ideal_script_time(const ProgramPlan& plan) {
  return run_to_end(*plan.program, {}, 0, &plan).length;
}

std::string describe_wait(const Program& program, Rank rank, TaskId receive) {
  const Script& script = program.script_of(rank);
  const auto [from, tag] = std::get<Receive>(script.tasks()[receive].action);
  return fmt::format("rank {} waits at {} for a message from {} with {}", rank,
                     script.place_of(receive),
                     from == kAnyRank ? "any rank" : fmt::format("rank {}", from),
                     tag == kAnyTag ? "any tag" : fmt::format("tag {}", tag));
}

}  // namespace fabricsim::traffic
