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

// Notes those of the network's `keys` that the user gave.
void note_unused(const Scenario& scenario, const NetworkSpec& spec,
                 std::initializer_list<std::string_view> keys, std::string_view why,
                 BuiltNetwork& network);

// Throws InputError at `key`, under `parent`, unless the fabric has that NIC.
void check_nic(const Scenario& scenario, std::string_view parent, std::string_view key,
               sim::NicId nic, const topology::Fabric& fabric);

}  // namespace fabricsim::scenarios
