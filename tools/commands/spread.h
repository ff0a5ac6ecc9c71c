// Runs a command on the ranks that mpirun or srun has started.
#pragma once

#include <functional>

#include "scenarios/run/on_ranks.h"
#include "tools/commands/command.h"

namespace fabricsim::tools {

// Refuses an engine that cannot be spread, and warns of threads that have no cores.
void check_for_ranks(const CommandLine& line);

// What rank 0 does, which alone prints and writes. It is given null if the process was started
// alone.
using Lead = std::function<Status(sim::Ranks*)>;

// A failure on any rank ends them all. The others stay until `lead` has returned, since a site may
// have Slurm kill what is left of a step soon after its first task has ended.
Status spread_over_ranks(const Lead& lead, const scenarios::FollowerSetup& follower);

}  // namespace fabricsim::tools
