#include "traffic/programs/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sim/base/input_error.h"
#include "traffic/programs/rehearsal.h"

namespace fabricsim::traffic {
namespace {

[[noreturn]] void refuse_task(const Program& program, Rank rank, TaskId task,
                              std::string_view why) {
  throw InputError{fmt::format("{}: {}", program.script_of(rank).place_of(task), why)};
}

// Checks that all ranks of a group call the same collectives, with the same sizes and in one order.
void check_collectives(const Program& program) {
  struct Caller {
    Rank rank;
    std::span<const TaskId> joins;
  };
  std::map<std::uint32_t, Caller> firsts;  // By group.
  for (Rank rank = 0; rank < program.ranks(); ++rank) {
    const Script& script = program.script_of(rank);
    for (std::uint32_t membership = 0; membership < program.rank_setups[rank].memberships.size();
         ++membership) {
      const Caller own{.rank = rank, .joins = script.collectives_of(membership)};
      const Caller& first =
          firsts.try_emplace(program.rank_setups[rank].memberships[membership].group, own)
              .first->second;
      const auto [fewer, more] = std::minmax(first, own, [](const Caller& a, const Caller& b) {
        return a.joins.size() < b.joins.size();
      });
      for (std::size_t i = 0; i < fewer.joins.size(); ++i) {
        const Request& expected =
            program.script_of(first.rank).collective_call(first.joins[i]).request;
        const Request& given = script.collective_call(own.joins[i]).request;
        if (given == expected) continue;
        refuse_task(
            program, rank, own.joins[i],
            fmt::format("collective {} of its group is {} of {} B here, but {} of {} B at {}",
                        i + 1, name_of(given.collective), given.size.count(),
                        name_of(expected.collective), expected.size.count(),
                        program.script_of(first.rank).place_of(first.joins[i])));
      }
      if (fewer.joins.size() == more.joins.size()) continue;
      refuse_task(
          program, more.rank, more.joins[fewer.joins.size()],
          fmt::format(
              "rank {} never joins this collective: it has {} in this group, and rank {} has {}",
              fewer.rank, fewer.joins.size(), more.rank, more.joins.size()));
    }
  }
}

// The sends to one rank, and that rank's receives.
class IncomingMessages {
 public:
  explicit IncomingMessages(Rank rank) : rank_{rank} {}

  void add(Rank from, TaskId task, const Send& send) {
    entries_[{from, send.tag}].sends.push_back(task);
  }
  void add(TaskId task, const Receive& receive) {
    (receive.has_wildcard() ? wildcards_ : entries_[{receive.from, receive.tag}].receives)
        .push_back(task);
  }

  // Throws InputError unless sends and receives match. Wildcard receives are only counted: any may
  // take any send that is left over.
  void check(const Program& program) const {
    std::size_t spare = wildcards_.size();
    for (const auto& [envelope, entry] : entries_) {
      const auto& [sends, receives] = entry;
      const std::string counts =
          fmt::format("from rank {} to rank {} with tag {}, the sends are {} and the receives {}",
                      envelope.first, rank_, envelope.second, sends.size(), receives.size());
      if (receives.size() > sends.size()) {
        refuse_task(program, rank_, receives[sends.size()],
                    "no send matches this receive: " + counts);
      }
      if (sends.size() > receives.size() + spare) {
        refuse_task(program, envelope.first, sends.back(),
                    "no receive matches this send: " + counts);
      }
      spare -= sends.size() - receives.size();
    }
    if (spare > 0) {
      refuse_task(program, rank_, wildcards_.back(), "no send is left to match this receive");
    }
  }

 private:
  struct Entry {
    std::vector<TaskId> sends;
    std::vector<TaskId> receives;
  };

  Rank rank_;
  std::map<std::pair<Rank, std::int64_t>, Entry> entries_;  // By sender and tag.
  std::vector<TaskId> wildcards_;
};

}  // namespace

void check_program(const Program& program, std::string_view name) {
  check_collectives(program);
  std::map<Rank, IncomingMessages> incoming;
  const auto incoming_to = [&](Rank rank) -> IncomingMessages& {
    return incoming.try_emplace(rank, rank).first->second;
  };
  for (Rank rank = 0; rank < program.ranks(); ++rank) {
    const std::vector<Task>& tasks = program.script_of(rank).tasks();
    for (TaskId task = 0; task < tasks.size(); ++task) {
      if (const auto* send = std::get_if<Send>(&tasks[task].action)) {
        incoming_to(send->to).add(rank, task, *send);
      }
      if (const auto* receive = std::get_if<Receive>(&tasks[task].action)) {
        incoming_to(rank).add(task, *receive);
      }
    }
  }
  for (const auto& [rank, messages] : incoming) messages.check(program);
  if (const std::string deadlock = find_deadlock(program); !deadlock.empty()) {
    throw InputError{
        fmt::format("{}: its ranks wait for each other in a cycle: {}", name, deadlock)};
  }
}

}  // namespace fabricsim::traffic
