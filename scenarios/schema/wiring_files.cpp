#include "scenarios/schema/wiring_files.h"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace fabricsim::scenarios {
namespace {

// These keys under `fabric` describe a design, and have no effect with a wiring file.
constexpr std::array kDesignKeys{"wiring",           "servers",        "gpus_per_server",
                                 "planes",           "storage",        "leaf_downlinks",
                                 "oversubscription", "leaf_uplinks",   "spines",
                                 "rail_spines",      "leaves_per_pod", "pod_oversubscription",
                                 "super_spines",     "nic_cables",     "uplink",
                                 "pod_link",         "nics_per_server"};

// Takes a setting that the wiring file states. It overrides defaults and profiles, but not a value
// that the user gave.
template <class T>
void set_unless_given(Value& section, std::string_view path, T stated, std::string_view unit,
                      T& setting) {
  if (given(section.find(path))) return;
  setting = stated;
  section.put(path, Value::scalar(fmt::format("{}{}", stated.count(), unit), {}));
}

void apply_switch_ports(topology::Fabric& fabric, std::int64_t ports, const Origin& origin,
                        const std::string& path) {
  for (sim::NodeId id = fabric.network.server_count; id < fabric.node_count(); ++id) {
    const sim::Node& node = fabric.node(id);
    if (std::ssize(node.ports) > ports) {
      refuse(origin, path,
             fmt::format("{} has {} cables, but a switch has {} ports", node.name,
                         node.ports.size(), ports));
    }
    fabric.devices[id].radix = static_cast<int>(ports);
  }
}

}  // namespace

bool is_wired_by_ibnetdiscover(const Value& section, const std::filesystem::path& folder) {
  const Value* const files = section.find("fabric.file");
  if (files == nullptr || files->as_items().size() != 1) return false;
  if (const Value* format = section.find("fabric.format")) {
    return boost::iequals(format->text, "ibnetdiscover");
  }
  const std::filesystem::path file = folder / files->as_items().front().text;
  std::error_code unreadable;
  return is_regular_file(file, unreadable) &&
         topology::format_of_wiring(file) == topology::WiringFormat::ibnetdiscover;
}

void read_wiring_files(NetworkSpec& network, Value& section, const std::filesystem::path& folder) {
  const auto path_of = [&](std::string_view key) { return join_path(network.path(), key); };
  std::vector<std::string>& files = network.extras.files;
  Value& listed = *section.find("fabric.file");
  for (std::size_t i = 0; i < files.size(); ++i) {
    Value& item = listed.kind == Value::Kind::list ? listed.children[i] : listed;
    files[i] = resolve_file(item, path_of("fabric.file"), folder).string();
  }
  const topology::Design& design = network.design;
  topology::ParsedWiring wiring = topology::read_wiring({.files = {files.begin(), files.end()},
                                                         .format = network.extras.format,
                                                         .default_rate = design.nic_link.rate,
                                                         .default_latency = design.nic_link.latency,
                                                         .name_prefix = network.name_prefix()});
  if (wiring.scale_up) {
    set_unless_given(section, "fabric.scale_up.rate", wiring.scale_up->rate, "bps",
                     network.model.scale_up.rate);
    set_unless_given(section, "fabric.scale_up.latency", wiring.scale_up->latency, "ps",
                     network.model.scale_up.latency);
  }
  if (wiring.switch_latency) {
    set_unless_given(section, "switch.latency", *wiring.switch_latency, "ps",
                     network.model.switches.latency);
  }
  if (design.switch_ports) {
    apply_switch_ports(wiring.fabric, *design.switch_ports,
                       section.find("fabric.switch_ports")->origin, path_of("fabric.switch_ports"));
  }
  if (design.servers_per_domain > 1) {
    for (sim::NodeId server = 0; server < wiring.fabric.network.server_count; ++server) {
      topology::Device& device = wiring.fabric.devices[server];
      device.domain = static_cast<std::uint32_t>(
          device.is_storage ? server : server / design.servers_per_domain);
    }
  }
  for (const char* key : kDesignKeys) {
    const std::string path = join_path("fabric", key);
    if (const Value* value = section.find(path); given(value)) {
      wiring.notes.push_back(no_effect_note(*value, path_of(path), "with fabric.file"));
    }
    section.erase(path);
  }
  network.wiring = std::move(wiring);
}

}  // namespace fabricsim::scenarios
