#include "tests/support/scenario_text.h"

#include <fmt/format.h>

#include "scenarios/layers.h"
#include "sim/input_error.h"
#include "tests/support/process.h"

namespace fabricsim::testing {

scenarios::Value document(const std::string& yaml, const Sets& sets) {
  scenarios::Origin origin = scenarios::Origin::of("test.yaml", scenarios::kFileLayer);
  origin.line = 1;
  scenarios::Value value = parse_yaml(yaml, origin);
  for (const std::string& assignment : sets) apply(value, scenarios::parse_set_option(assignment));
  return value;
}

scenarios::Scenario scenario(const std::string& yaml, const Sets& sets) {
  return read_scenario(document(yaml, sets));
}

scenarios::Outcome run(const std::string& yaml, const Sets& sets, sim::Engine engine) {
  const scenarios::Scenario typed = scenario(yaml, sets);
  return scenarios::Run{typed}.execute(engine);
}

std::string refusal(const std::string& yaml, const Sets& sets) {
  try {
    const scenarios::Scenario typed = scenario(yaml, sets);
    const scenarios::Run checked{typed};
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string example(const std::string& name) { return read_file(FABRICSIM_EXAMPLES "/" + name); }

std::string permutation_scenario(int spines, Bytes size) {
  std::string yaml = fmt::format(
      "profile: htsim\nfabric: {{wiring: tor, servers: {}, gpus_per_server: 1, leaf_uplinks: "
      "{}}}\nflows:\n",
      kPermutationHosts, spines);
  for (int host = 0; host < kPermutationHosts; ++host) {
    yaml += fmt::format("- {{src: {}, dst: {}, size: {}B}}\n", host, permutation_partner(host),
                        size.count());
  }
  return yaml;
}

}  // namespace fabricsim::testing
