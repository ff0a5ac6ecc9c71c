#include "scenarios/fabrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "sim/format.h"
#include "sim/headroom.h"
#include "topology/builder.h"

namespace fabricsim::scenarios {
namespace {

// Such keys are not errors, because a sweep over the wiring keeps them in one file.
void note_unused(const Scenario& scenario, const NetworkSpec& spec,
                 std::initializer_list<std::string_view> keys, std::string_view why,
                 BuiltNetwork& network) {
  for (const std::string_view key : keys) {
    const std::string path = join_path(spec.path(), join_path("fabric", key));
    const Value* value = scenario.resolved.find(path);
    if (value == nullptr || value->origin.layer < kFileLayer) continue;
    network.notes.push_back(
        fmt::format("{}: {} has no effect {}", value->origin.describe(), path, why));
  }
}

BuiltNetwork build_design(const Scenario& scenario, const NetworkSpec& spec,
                          std::optional<std::int64_t> default_servers) {
  const std::string where = join_path(spec.path(), "fabric");
  topology::Design design = spec.design;
  design.servers = spec.extras.servers.value_or(default_servers.value_or(0));
  if (design.servers == 0)
    scenario.blame(where, {"servers"},
                   "is missing; give the number of servers, or a wiring in fabric.file");

  const bool rail_only = design.wiring == topology::Wiring::rail_only;
  BuiltNetwork network{.fabric = {}, .model = spec.model, .notes = {}};
  try {
    network.fabric = topology::build_fabric(design, spec.name_prefix());
  } catch (const topology::DesignError& error) {
    scenario.blame(where, {error.key()}, error.what());
  }
  note_unused(scenario, spec, {"format"}, "without fabric.file", network);
  if (rail_only && !design.rail_spines) {
    note_unused(scenario, spec, {"spines", "leaf_uplinks"}, "without rail_spines", network);
  }
  if (!design.leaves_per_pod) {
    note_unused(scenario, spec, {"pod_link"}, "without leaves_per_pod", network);
    if (design.pod_oversubscription.down != design.pod_oversubscription.up) {
      note_unused(scenario, spec, {"pod_oversubscription"}, "without leaves_per_pod", network);
    }
  }
  return network;
}

std::int64_t compute_servers(const topology::Fabric& fabric) {
  return std::ranges::count(std::span{fabric.devices}.first(fabric.network.server_count), false,
                            &topology::Device::stores);
}

void check_thresholds(const Scenario& scenario, const NetworkSpec& spec) {
  const sim::PfcConfig& pfc = spec.model.switches.pfc;
  if (pfc.xoff && pfc.xon && *pfc.xon > *pfc.xoff) {
    scenario.blame(join_path(spec.path(), "switch.pfc"), {"xon", "xoff"},
                   fmt::format("xon ({} B) is above xoff ({} B); it must be at most that",
                               pfc.xon->count(), pfc.xoff->count()));
  }
}

}  // namespace

std::vector<BuiltNetwork> build_networks(const Scenario& scenario) {
  std::vector<BuiltNetwork> networks;
  std::optional<std::int64_t> default_servers;
  for (const NetworkSpec& spec : scenario.networks) {
    check_thresholds(scenario, spec);
    networks.push_back(spec.wiring
                           ? BuiltNetwork{spec.wiring->fabric, spec.model, spec.wiring->notes}
                           : build_design(scenario, spec, default_servers));
    default_servers = compute_servers(networks.front().fabric);
  }
  return networks;
}

void check_buffers(const Scenario& scenario, const NetworkSpec& spec, const BuiltNetwork& network) {
  const sim::SwitchConfig& config = network.model.switches;
  const sim::Network& wiring = network.fabric.network;
  const Bytes packet = network.model.transport.largest_frame();
  const sim::Node& node = *std::ranges::max_element(
      wiring.nodes.begin() + wiring.server_count, wiring.nodes.end(), {},
      [&](const sim::Node& each) { return sim::switch_headroom(network.model, each); });
  const Bytes headroom = sim::switch_headroom(network.model, node);
  if (headroom + packet > config.buffer) {
    scenario.blame(
        spec.path(), {"switch.pfc.headroom", "switch.buffer"},
        fmt::format(
            "the {} ports of {} take {} of {}headroom, which leaves no room in a buffer of {}; "
            "switch.buffer must be at least {} B",
            node.ports.size(), node.name, readable(headroom),
            config.pfc.headroom ? "" : "computed ", readable(config.buffer),
            (headroom + packet).count()));
  }
  if (config.pfc.xoff && *config.pfc.xoff > config.buffer - headroom) {
    scenario.blame(spec.path(), {"switch.pfc.xoff", "switch.buffer"},
                   fmt::format("xoff ({}) could never be reached: after {} of headroom, {} has "
                               "{} of its buffer left",
                               readable(*config.pfc.xoff), readable(headroom), node.name,
                               readable(config.buffer - headroom)));
  }
}

}  // namespace fabricsim::scenarios
