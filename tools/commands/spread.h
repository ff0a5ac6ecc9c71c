// Runs a command on the ranks that mpirun or srun has started.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "scenarios/run/on_ranks.h"
#include "tools/commands/command.h"
#include "tools/ranks/world.h"

namespace fabricsim::tools {

// What the leader has of the other ranks. There are none if the process was started alone.
class Followers {
 public:
  explicit Followers(std::unique_ptr<World> world = nullptr) : world_{std::move(world)} {}

  [[nodiscard]] World* ranks() const { return world_.get(); }
  // After the last simulation: lets them end, and waits for that.
  void dismiss();

 private:
  std::unique_ptr<World> world_;
};

// Refuses an engine that cannot be spread, and warns of threads that have no cores.
void check_for_ranks(const CommandLine& line);

// Calls `lead` on rank 0, which alone prints and writes. A failure on any rank ends them all.
Status spread_over_ranks(const std::function<Status(Followers&)>& lead,
                         const scenarios::FollowerSetup& follower);

}  // namespace fabricsim::tools
