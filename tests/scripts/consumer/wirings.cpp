#include <fabricsim/fabricsim.h>

#include <iostream>

int main() {
  fabricsim::Simulation simulation;
  simulation.set("fabric", "{servers: 8, leaf_downlinks: 8}")
      .set("jobs.0", "{group: same-rank, size: 1MiB}");
  for (const char* wiring : {"rail", "tor"}) {
    const fabricsim::Result result = simulation.set("fabric.wiring", wiring).run();
    std::cout << wiring << ": " << simulation.count_fabric().leaves << " leaves, "
              << result.spine_bytes << " B over spines, " << result.jobs[0].collective_ps[0]
              << " ps\n";
  }
}
