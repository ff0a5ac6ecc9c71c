#include "sim/engine/thread_team.h"

#include <exception>
#include <span>
#include <system_error>

namespace fabricsim::sim {

ThreadTeam::ThreadTeam(Clock::duration patience) : patience_{patience} {
  members_.push_back(std::make_unique<Member>());
}

ThreadTeam::~ThreadTeam() {
  task_ = nullptr;
  for (const std::unique_ptr<Member>& member : members_) {
    if (!member->thread.joinable()) continue;
    member->started.raise_to(++member->tasks_given);
    member->thread.join();
  }
}

std::size_t ThreadTeam::grow_to(std::size_t members) {
  while (members_.size() < members) {
    Member& member = *members_.emplace_back(std::make_unique<Member>());
    try {
      member.thread = std::thread{[this, &member, id = members_.size() - 1] { serve(member, id); }};
    } catch (const std::system_error&) {
      members_.pop_back();
      return members_.size();
    }
  }
  return members;
}

void ThreadTeam::serve(Member& self, std::size_t member) {
  for (std::uint64_t task = 1;; ++task) {
    self.started.wait_for(task, patience_);
    if (task_ == nullptr) return;
    (*task_)(member);
    self.finished.raise_to(task);
  }
}

void ThreadTeam::run(std::size_t members, const std::function<void(std::size_t)>& task) {
  task_ = &task;
  active_ = members;
  const auto others = std::span{members_}.subspan(1, members - 1);
  for (const std::unique_ptr<Member>& member : others) {
    member->meetings = members_.front()->meetings;  // It may have sat out some tasks.
    member->started.raise_to(++member->tasks_given);
  }
  task(0);
  for (const std::unique_ptr<Member>& member : others) {
    member->finished.wait_for(member->tasks_given, patience_);
  }
}

void ThreadTeam::share_out(std::size_t members, std::size_t count, const RangeWork& work) {
  std::vector<std::exception_ptr> failures(members);
  run(members, [&](std::size_t member) {
    try {
      work(count * member / members, count * (member + 1) / members);
    } catch (...) {
      failures[member] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

// A dissemination barrier: in round k each member tells the one 2^k places on all that it knows.
// So there is no counter that all threads write.
Vote ThreadTeam::meet(std::size_t member, Vote vote) {
  Member& self = *members_[member];
  const std::uint64_t meeting = ++self.meetings;
  for (std::size_t round = 0, distance = 1; distance < active_; ++round, distance *= 2) {
    Round& theirs = members_[(member + distance) % active_]->rounds[round];
    theirs.votes[meeting % 2] = vote;
    theirs.arrived.raise_to(meeting);
    self.rounds[round].arrived.wait_for(meeting, patience_);
    vote.merge(self.rounds[round].votes[meeting % 2]);
  }
  return vote;
}

}  // namespace fabricsim::sim
