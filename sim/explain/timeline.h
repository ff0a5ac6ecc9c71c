// The first messages and pauses of a network, each with its start and finish, for a trace viewer.
#pragma once

#include <unordered_map>
#include <vector>

#include "sim/explain/scene.h"

namespace fabricsim::sim {

class Timeline {
 public:
  // `scene` must outlive it. Gives each server its share of the room.
  explicit Timeline(Scene& scene);

  // Before the trails forget how the messages began.
  void take_arrivals();
  void add(std::vector<Incident> incidents);

  // Jobs and ports are counted within the network.
  std::vector<Findings::Transfer> transfers;
  std::vector<Findings::Hold> holds;

 private:
  Scene& scene_;
  std::unordered_map<PortIndex, std::size_t> open_holds_;
};

}  // namespace fabricsim::sim
