// Finds the keys that have no effect in a scenario. They are no error, because a sweep keeps the
// keys of all its points in one file. tests/validation/idle_keys_test.cpp holds every rule here to
// the digest.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scenarios/schema/input_files.h"
#include "scenarios/schema/scenario.h"

namespace fabricsim::scenarios {

struct BuiltNetwork;
struct Workload;

// A key that differs from its default, to no effect.
struct IdleKey {
  std::string path;
  std::optional<std::string> default_text;
};

// Both add to the network's idle keys, and to its notes those that the user gave. The first needs
// the model to be settled.
void find_idle_network_keys(const Scenario& scenario, const NetworkSpec& spec,
                            BuiltNetwork& network);
void find_idle_traffic_keys(const Scenario& scenario, const NetworkSpec& spec,
                            const Workload& workload, BuiltNetwork& network);

// The resolved scenario as YAML, with those keys back at their defaults and named in a comment.
// Beside its inputs it reruns to the same digest, with no note of a key without effect.
struct PortableScenario {
  std::string yaml;
  std::vector<InputFile> inputs;
};
PortableScenario portable_scenario(const Scenario& scenario, std::span<const IdleKey> idle_keys);

}  // namespace fabricsim::scenarios
