// Runs one step of a program without a network: communication takes no time, or its ideal time.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "traffic/programs/pace.h"
#include "traffic/programs/program_plan.h"

namespace fabricsim::traffic {

// Describes who waits for whom, and where, if the ranks deadlock whatever the timing. Returns an
// empty string if they do not.
std::string find_deadlock(const Program& program);

// A step in which communication is instant.
struct Rehearsal {
  Time length;
  // These are means over the ranks.
  Time compute;
  std::map<std::string, Time> waits;  // For other ranks, by the kind of group.
};

// The program must have no deadlock.
Rehearsal rehearse(const Program& program, const Pace& pace, std::int64_t step);

// Returns how long the ranks' scripts take if each call and each send takes its ideal time, and no
// rank is slower than the others.
Time ideal_script_time(const ProgramPlan& plan);

// Returns text such as "rank 0 waits at ring.goal:5 for a message from rank 7 with tag 1".
std::string describe_wait(const Program& program, Rank rank, TaskId receive);

}  // namespace fabricsim::traffic
