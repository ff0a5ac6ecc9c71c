// Makes the fabrics that a scenario describes.
#pragma once

#include <string>
#include <vector>

#include "scenarios/scenario.h"
#include "topology/fabric.h"

namespace fabricsim::scenarios {

struct BuiltNetwork {
  topology::Fabric fabric;
  sim::ModelConfig model;

  // What the user should know: keys without effect, and what a wiring file says that is not
  // modelled.
  std::vector<std::string> notes;
};

// One for each of the scenario's networks. Throws InputError for an impossible design.
std::vector<BuiltNetwork> build_networks(const Scenario& scenario);

// Throws InputError unless every switch has room for its headroom and thresholds.
void check_buffers(const Scenario& scenario, const NetworkSpec& spec, const BuiltNetwork& network);

}  // namespace fabricsim::scenarios
