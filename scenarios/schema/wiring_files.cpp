#include "scenarios/schema/wiring_files.h"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include "sim/base/text_file.h"

namespace fabricsim::scenarios {
namespace {

// These keys under `fabric` describe a design, and have no effect with a wiring file.
constexpr std::array kDesignKeys{"wiring",           "servers",        "gpus_per_server",
                                 "planes",           "storage",        "leaf_downlinks",
                                 "oversubscription", "leaf_uplinks",   "spines",
                                 "rail_spines",      "leaves_per_pod", "pod_oversubscription",
                                 "super_spines",     "nic_cables",     "uplink",
                                 "pod_link",         "nics_per_server"};

// A Slurm file lists no cables, so these keys of a design still apply to it.
constexpr std::string_view kSlurmKeys =
    "wiring gpus_per_server nics_per_server oversubscription leaf_uplinks pod_oversubscription "
    "uplink pod_link";

// Returns the design that fills in what a file lacks. Slurm's leaves are taken as listed, unless
// the user asks for rails.
topology::Design design_for_file(const NetworkSpec& network, const Value& section) {
  topology::Design design = network.design;
  if (!given(section.find("fabric.wiring"))) design.wiring = topology::Wiring::tor;
  return design;
}

void settle_slurm_keys(const topology::Design& design, const NetworkSpec& network, Value& section) {
  if (design.wiring == topology::Wiring::rail_only) {
    refuse(section.find("fabric.wiring")->origin, join_path(network.path(), "fabric.wiring"),
           "with Slurm's topology.conf, valid values: tor, rail");
  }
  if (design.gpus_per_server % design.nics_in_server() != 0) {
    refuse(section.find("fabric.nics_per_server")->origin,
           join_path(network.path(), "fabric.nics_per_server"),
           fmt::format("must divide gpus_per_server ({})", design.gpus_per_server));
  }
  if (!given(section.find("fabric.wiring"))) section.put("fabric.wiring", Value::scalar("tor", {}));
}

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
  const topology::Design design = design_for_file(network, section);
  topology::ParsedWiring wiring = topology::read_wiring({.files = {files.begin(), files.end()},
                                                         .format = network.extras.format,
                                                         .design = design,
                                                         .name_prefix = network.name_prefix()});
  const bool is_slurm = wiring.format == topology::WiringFormat::slurm;
  if (is_slurm) settle_slurm_keys(design, network, section);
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
    if (is_slurm && is_among(key, kSlurmKeys)) continue;
    const std::string path = join_path("fabric", key);
    if (const Value* value = section.find(path); given(value)) {
      wiring.notes.push_back(no_effect_note(*value, path_of(path), "with fabric.file"));
    }
    section.erase(path);
  }
  network.wiring = std::move(wiring);
}

}  // namespace fabricsim::scenarios
