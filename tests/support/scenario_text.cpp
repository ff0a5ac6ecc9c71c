#include "tests/support/scenario_text.h"

#include <fmt/format.h>

#include "scenarios/yaml/layers.h"
#include "sim/base/input_error.h"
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

scenarios::Outcome run(const std::string& yaml, const Sets& sets, sim::Execution execution) {
  const scenarios::Scenario typed = scenario(yaml, sets);
  return execute(make_plan(typed), {execution});
}

scenarios::Scenario ideal_scenario(const std::string& yaml, const Sets& sets) {
  using scenarios::Value;
  Value value = document(yaml);
  const auto word = [&](const char* text) { return Value::scalar(text, value.origin); };
  Value first_profile = document("profile: ideal");
  first_profile.origin = value.origin;
  overlay(first_profile, std::move(value));
  value = std::move(first_profile);
  for (const std::string& assignment : sets) apply(value, scenarios::parse_set_option(assignment));
  Value* const jobs = value.find("jobs");
  for (Value& job : jobs != nullptr ? std::span{jobs->children} : std::span<Value>{}) {
    const auto has = [&](const char* key) { return job.find(key) != nullptr; };
    if (has("model") || has("pattern") || has("file")) continue;
    if (!has("algorithm")) job.put("algorithm", word("ring"));
    if (!has("warmup")) job.put("warmup", word("0"));
  }
  return read_scenario(std::move(value));
}

scenarios::Outcome run_ideal(const std::string& yaml, const Sets& sets, sim::Execution execution) {
  const scenarios::Scenario typed = ideal_scenario(yaml, sets);
  return execute(make_plan(typed), {execution});
}

std::vector<std::string> notes(const std::string& yaml, const Sets& sets) {
  return make_plan(scenario(yaml, sets)).notes();
}

std::string refusal(const std::string& yaml, const Sets& sets) {
  try {
    const scenarios::Scenario typed = scenario(yaml, sets);
    check_runnable(make_plan(typed));
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string example(const std::string& name) { return read_file(FABRICSIM_EXAMPLES "/" + name); }

std::string flows(const std::vector<Write>& writes) {
  std::string yaml = "flows:\n";
  for (const auto& [source, destination, size, start] : writes) {
    yaml += fmt::format("- {{src: {}, dst: {}, size: {}B, start: {}ps}}\n", source, destination,
                        size.count(), start.count());
  }
  return yaml;
}

std::string clos(int leaves, int hosts_per_leaf, int spines) {
  return fmt::format(
      "fabric: {{wiring: tor, gpus_per_server: 1, servers: {}, leaf_downlinks: {}, leaf_uplinks: "
      "{}}}\n",
      leaves * hosts_per_leaf, hosts_per_leaf, spines);
}

std::string one_leaf_incast(int senders, Bytes size) {
  std::vector<Write> writes;
  for (int source = 1; source <= senders; ++source) writes.push_back({source, 0, size});
  return clos(1, senders + 1, 0) + flows(writes);
}

std::string shift_by_one_leaf(int leaves, int hosts_per_leaf, int spines, Bytes size) {
  const int hosts = leaves * hosts_per_leaf;
  std::vector<Write> writes;
  writes.reserve(hosts);
  for (int host = 0; host < hosts; ++host) {
    writes.push_back({host, (host + hosts_per_leaf) % hosts, size});
  }
  return clos(leaves, hosts_per_leaf, spines) + flows(writes);
}

double sending_rate(const sim::Results& results, std::string_view node, std::string_view peer,
                    Time from) {
  const sim::Series& series = results.series;
  const std::int64_t first = divide_up(from.count(), series.bin_width.count());
  const std::int64_t last = results.end.count() / series.bin_width.count();
  Bytes sent;
  for (std::size_t port = 0; port < results.ports.size(); ++port) {
    if (results.node_names[results.ports[port].node] != node) continue;
    if (!peer.empty() && results.node_names[results.ports[port].peer] != peer) continue;
    for (std::int64_t bin = first; bin < last; ++bin) {
      sent += Bytes{series.tx_bytes[(bin * results.ports.size()) + port]};
    }
  }
  return sent.real() * 8000 / (series.bin_width * (last - first)).real();
}

std::string permutation_scenario(int spines, Bytes size) {
  std::vector<Write> writes;
  writes.reserve(kPermutationHosts);
  for (int host = 0; host < kPermutationHosts; ++host) {
    writes.push_back({host, permutation_partner(host), size});
  }
  return "profile: htsim\n" + clos(32, 32, spines) + flows(writes);
}

}  // namespace fabricsim::testing
