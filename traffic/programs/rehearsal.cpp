#include "traffic/programs/rehearsal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <queue>
#include <set>

#include "traffic/programs/progress.h"

namespace fabricsim::traffic {
namespace {

struct Rehearsal {
  Time length;
  std::string deadlock;
};

class Stage {
 public:
  Stage(const Program& program, const Pace& pace, bool skips_open_receives)
      : program_{program}, pace_{pace}, gathered_(program.groups.size()) {
    ranks_.reserve(program.ranks());
    for (Rank rank = 0; rank < program.ranks(); ++rank) {
      ranks_.emplace_back(program.script_of(rank), skips_open_receives);
    }
  }

  Rehearsal run(std::int64_t step) {
    for (Rank rank = 0; rank < program_.ranks(); ++rank) plan(pace_.lead(rank, step), rank, kStart);
    while (!events_.empty()) {
      const auto [time, turn, rank, task] = events_.top();
      events_.pop();
      now_ = time;
      task == kStart ? ranks_[rank].restart() : ranks_[rank].finish(task);
      for (stirred_ = {rank}; !stirred_.empty();) {
        const Rank next = stirred_.back();
        stirred_.pop_back();
        while (const std::optional<TaskId> begun = ranks_[next].begin_next()) begin(next, *begun);
      }
    }
    const auto stuck = std::ranges::find(ranks_, false, &Progress::done);
    return {.length = now_,
            .deadlock = stuck == ranks_.end()
                            ? ""
                            : trace_waits(static_cast<Rank>(stuck - ranks_.begin()))};
  }

 private:
  static constexpr TaskId kStart = std::numeric_limits<TaskId>::max();
  using Event = std::tuple<Time, std::uint64_t, Rank, TaskId>;
  using Caller = std::pair<Rank, TaskId>;

  void plan(Time delay, Rank rank, TaskId task) {
    events_.emplace(std::min(now_ + delay, kEndOfTime), turn_++, rank, task);
  }

  void begin(Rank rank, TaskId task) {
    const auto& action = program_.script_of(rank).tasks()[task].action;
    if (const auto* compute = std::get_if<Compute>(&action)) {
      return plan(pace_.stretched(compute->duration, rank), rank, task);
    }
    if (const auto* send = std::get_if<Send>(&action)) {
      ranks_[send->to].deliver(rank, send->tag);
      stirred_.push_back(send->to);
      return ranks_[rank].finish(task);
    }
    const std::uint32_t group = program_.roles[rank].seats[std::get<Join>(action).seat].group;
    gathered_[group].emplace_back(rank, task);
    if (gathered_[group].size() < program_.groups[group].ranks.size()) return;
    for (const auto& [member, join] : gathered_[group]) {
      ranks_[member].finish(join);
      stirred_.push_back(member);
    }
    gathered_[group].clear();
  }

  // Says what `rank` waits for, and returns the rank that it waits for, if that is known.
  Rank note_wait(Rank rank, std::vector<std::string>& waits) const {
    const Script& script = program_.script_of(rank);
    for (const Program::Seat& seat : program_.roles[rank].seats) {
      const std::map<Rank, TaskId> present{gathered_[seat.group].begin(),
                                           gathered_[seat.group].end()};
      if (!present.contains(rank)) continue;
      const Rank absent = *std::ranges::find_if(program_.groups[seat.group].ranks,
                                                [&](Rank each) { return !present.contains(each); });
      const TaskId join = present.at(rank);
      waits.push_back(fmt::format("rank {} waits at {} for rank {} to join its {}", rank,
                                  script.place_of(join), absent,
                                  name_of(script.join(join).request.collective)));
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
  std::vector<std::vector<Caller>> gathered_;  // By group.
  std::vector<Rank> stirred_;                  // Ranks in which something may begin.
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  std::uint64_t turn_ = 0;
  Time now_;
};

}  // namespace

// Which message an open receive takes depends on the timing, so here it waits for none.
std::string find_deadlock(const Program& program) {
  return Stage{program, {}, true}.run(0).deadlock;
}

Time time_without_communication(const Program& program, const Pace& pace, std::int64_t step) {
  const Rehearsal faithful = Stage{program, pace, false}.run(step);
  // With this timing, an open receive may take a message that another needs.
  return faithful.deadlock.empty() ? faithful.length : Stage{program, pace, true}.run(step).length;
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
