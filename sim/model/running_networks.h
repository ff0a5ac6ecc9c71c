// All networks of a run, on one rank. They share the length of a window, and the threads.
#pragma once

#include <deque>
#include <span>

#include "sim/model/running_network.h"

namespace fabricsim::sim {

class RunningNetworks {
 public:
  // The arguments must outlive it. On the leader, this has the other ranks start theirs too.
  RunningNetworks(std::span<const Subnet> subnets, const RunOptions& options);

  [[nodiscard]] Time window() const { return window_; }
  std::deque<RunningNetwork>& all() { return networks_; }

 private:
  ThreadTeam team_;
  Time window_;
  std::deque<RunningNetwork> networks_;
};

}  // namespace fabricsim::sim
