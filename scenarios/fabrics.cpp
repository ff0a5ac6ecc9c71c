#include "scenarios/fabrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "scenarios/model_settings.h"
#include "topology/builder.h"

namespace fabricsim::scenarios {
namespace {

const Value* first_given(const Value* value) {
  if (value == nullptr) return nullptr;
  if (value->kind != Value::Kind::map) return given(value) ? value : nullptr;
  for (const Value& child : value->children) {
    if (const Value* found = first_given(&child)) return found;
  }
  return nullptr;
}

BuiltNetwork build_design(const Scenario& scenario, const NetworkSpec& spec,
                          std::optional<std::int64_t> default_servers) {
  const std::string where = join_path(spec.path(), "fabric");
  topology::Design design = spec.design;
  design.servers = spec.extras.servers.value_or(default_servers.value_or(0));
  if (design.servers == 0) {
    scenario.blame(where, {"servers"},
                   "is missing; give the number of servers, or a wiring in fabric.file");
  }

  const bool rail_only = design.wiring == topology::Wiring::rail_only;
  BuiltNetwork network{.fabric = {}, .model = spec.model, .notes = {}};
  try {
    network.fabric = topology::build_fabric(design, spec.name_prefix());
  } catch (const topology::DesignError& error) {
    scenario.blame(where, {error.key()}, error.what());
  }
  note_unused(scenario, spec, {"fabric.format"}, "without fabric.file", network);
  if (rail_only && !design.rail_spines) {
    note_unused(
        scenario, spec,
        {"fabric.spines", "fabric.leaf_uplinks", "fabric.oversubscription", "fabric.uplink"},
        "without rail_spines", network);
  }
  if (!rail_only) {
    note_unused(scenario, spec, {"fabric.rail_spines"}, "without wiring: rail-only", network);
  }
  if (!design.leaves_per_pod) {
    note_unused(scenario, spec, {"fabric.pod_link"}, "without leaves_per_pod", network);
    if (design.pod_oversubscription.down != design.pod_oversubscription.up) {
      note_unused(scenario, spec, {"fabric.pod_oversubscription"}, "without leaves_per_pod",
                  network);
    }
  }
  return network;
}

std::int64_t compute_servers(const topology::Fabric& fabric) {
  return std::ranges::count(std::span{fabric.devices}.first(fabric.network.server_count), false,
                            &topology::Device::stores);
}

}  // namespace

std::vector<BuiltNetwork> build_networks(const Scenario& scenario) {
  std::vector<BuiltNetwork> networks;
  std::optional<std::int64_t> default_servers;
  for (const NetworkSpec& spec : scenario.networks) {
    networks.push_back(spec.wiring
                           ? BuiltNetwork{spec.wiring->fabric, spec.model, spec.wiring->notes}
                           : build_design(scenario, spec, default_servers));
    settle_model(scenario, spec, networks.back());
    default_servers = compute_servers(networks.front().fabric);
  }
  return networks;
}

void note_unused(const Scenario& scenario, const NetworkSpec& spec,
                 std::initializer_list<std::string_view> keys, std::string_view why,
                 BuiltNetwork& network) {
  for (const std::string_view key : keys) {
    const std::string path = join_path(spec.path(), key);
    if (const Value* value = first_given(scenario.resolved.find(path))) {
      network.notes.push_back(without_effect(*value, path, why));
    }
  }
}

void check_nic(const Scenario& scenario, std::string_view parent, std::string_view key,
               sim::NicId nic, const topology::Fabric& fabric) {
  const std::int64_t nics = std::ssize(fabric.network.nics);
  if (nic < nics) return;
  scenario.blame(parent, {key},
                 fmt::format("there is no NIC {}; valid NICs: 0 to {}", nic, nics - 1));
}

}  // namespace fabricsim::scenarios
