#include "sim/sampling/side_by_side.h"

#include <algorithm>
#include <atomic>

#include "sim/engine/thread_team.h"

namespace fabricsim::sim {

void run_side_by_side(std::size_t count, std::size_t threads,
                      const std::function<void(std::size_t)>& work) {
  if (count == 0) return;
  ThreadTeam team;
  const std::size_t members = team.grow_to(std::min({count, threads, ThreadTeam::kLargest}));
  // Samples differ in length, so each thread takes the next one when it is free.
  std::atomic<std::size_t> next = 0;
  team.share_out(members, members, [&](std::size_t /*first*/, std::size_t /*end*/) {
    for (std::size_t item = next++; item < count; item = next++) work(item);
  });
}

}  // namespace fabricsim::sim
