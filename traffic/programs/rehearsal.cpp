#include "traffic/programs/rehearsal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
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

// A small event simulation of one step, in which only compute takes time.
class DryRun {
 public:
  DryRun(const Program& program, const Pace& pace, bool skips_wildcard_receives)
      : program_{program},
        pace_{pace},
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
      task == kStart ? ranks_[rank].restart() : ranks_[rank].finish(task);
      task == kStart ? ledgers_[rank].restart(now_) : ledgers_[rank].on_computed(now_);
      for (runnable_ = {rank}; !runnable_.empty();) {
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
      ranks_[send->to].deliver(rank, send->tag);
      runnable_.push_back(send->to);
      return ranks_[rank].finish(task);
    }
    const std::uint32_t group =
        program_.rank_setups[rank].memberships[std::get<CollectiveCall>(action).membership].group;
    arrived_[group].emplace_back(rank, task);
    if (arrived_[group].size() < program_.groups[group].ranks.size()) return;
    for (const auto& [member, join] : arrived_[group]) {
      ranks_[member].finish(join);
      ledgers_[member].on_call_finished(program_.script_of(member).collective_call(join), group);
      runnable_.push_back(member);
    }
    arrived_[group].clear();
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
  std::vector<Progress> ranks_;
  std::vector<WaitLedger> ledgers_;
  std::vector<std::vector<Caller>> arrived_;  // By group.
  std::vector<Int128> waits_;                 // By group, in picoseconds.
  Int128 computed_ = 0;
  std::vector<Rank> runnable_;      // Ranks that may have a task ready.
  sim::EventQueue<Caller> events_;  // The ends of computes.
  Time now_;
};

}  // namespace

// Wildcard receives are skipped, because which message one takes depends on the timing.
std::string find_deadlock(const Program& program) {
  return DryRun{program, {}, true}.run(0).deadlock;
}

Rehearsal rehearse(const Program& program, const Pace& pace, std::int64_t step) {
  const DryRunResult exact = DryRun{program, pace, false}.run(step);
  // With instant communication, a wildcard receive may take a message that another receive needs.
  // If that deadlocks, the step runs again with wildcard receives skipped.
  return exact.deadlock.empty() ? exact.rehearsal : DryRun{program, pace, true}.run(step).rehearsal;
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
