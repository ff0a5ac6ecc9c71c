// Ranks that are threads of one process, and share nothing but their messages and the plan.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "scenarios/run/execute.h"

namespace fabricsim::testing {

// What one rank did.
struct RankWork {
  double cpu_seconds = 0;  // Without its waits, nor its other threads.
  // These two count what it sent to ranks other than the leader.
  std::int64_t messages = 0;
  double bytes = 0;
};

// Executes the plan over `count` ranks. `work` gets an entry for each rank.
scenarios::Outcome execute_on_ranks(const scenarios::Plan& plan, std::size_t count,
                                    sim::Execution execution = {},
                                    std::vector<RankWork>* work = nullptr);

}  // namespace fabricsim::testing
