#include "topology/readers/read_wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <span>
#include <string_view>

#include "sim/base/input_error.h"
#include "topology/readers/assembly.h"
#include "topology/readers/formats.h"
#include "topology/readers/recognition.h"

namespace fabricsim::topology {
namespace readers {
namespace {

WiringFormat format_of(const TextFile& file) {
  if (is_ibnetdiscover(file)) return WiringFormat::ibnetdiscover;
  if (is_slurm(file)) return WiringFormat::slurm;
  if (is_csv(file)) return WiringFormat::csv;
  if (is_htsim(file)) return WiringFormat::htsim;
  if (is_simai(file)) return WiringFormat::simai;
  if (is_hpcc(file)) return WiringFormat::hpcc;
  // A .csv with no valid header goes to the CSV reader, which can say what the header lacks.
  if (lower_case(file.name).ends_with(".csv")) return WiringFormat::csv;
  file.whole().refuse(
      "cannot tell the format from the content; set fabric.format to ibnetdiscover, csv, htsim, "
      "simai, hpcc or slurm");
}

Inventory read_files(std::span<const TextFile> files, WiringFormat format, const Design& design) {
  const TextFile& file = files.front();
  if (format == WiringFormat::csv) return read_csv(files);
  if (files.size() > 1) file.whole().refuse("only cabling CSVs can be combined; give one file");
  if (format == WiringFormat::ibnetdiscover) return read_ibnetdiscover(file);
  if (format == WiringFormat::slurm) return read_slurm(file, design);
  if (format == WiringFormat::htsim) return read_htsim(file);
  return format == WiringFormat::simai ? read_simai(file) : read_hpcc(file);
}

// Drops the cables that cannot carry traffic, and makes the server the first end of its cables.
void filter_cables(Inventory& inventory) {
  const auto is_server = [&](const CableEnd& end) {
    return inventory.devices[end.device].is_server();
  };
  std::erase_if(inventory.cables, [&](const Cable& cable) {
    const auto& [first, second] = cable.ends;
    const bool is_loop = first.device == second.device;
    if (!is_loop && !(is_server(first) && is_server(second))) return false;
    inventory.notes.count(is_loop ? "cables from a device to itself, left out"
                                  : "cables between two servers, left out",
                          cable.place.text());
    return true;
  });
  for (Cable& cable : inventory.cables) {
    if (is_server(cable.ends[1])) std::swap(cable.ends[0], cable.ends[1]);
  }
}

// Drops switches with no cable, and sorts the rest, so that no result depends on the lines' order.
void sort_devices(Inventory& inventory) {
  std::vector<bool> is_cabled(inventory.devices.size());
  for (const Cable& cable : inventory.cables) {
    for (const CableEnd& end : cable.ends) is_cabled[end.device] = true;
  }
  std::vector<DeviceId> order;
  for (DeviceId id = 0; id < inventory.devices.size(); ++id) {
    if (is_cabled[id] || inventory.devices[id].is_server()) {
      order.push_back(id);
    } else {
      inventory.notes.count("switches with no cable, left out", inventory.devices[id].name);
    }
  }
  std::ranges::sort(order, naturally_before,
                    [&](DeviceId id) { return std::string_view{inventory.devices[id].name}; });
  std::vector<DeviceId> new_id(inventory.devices.size());
  std::vector<DeviceRecord> sorted;
  for (const DeviceId id : order) {
    new_id[id] = static_cast<DeviceId>(sorted.size());
    sorted.push_back(std::move(inventory.devices[id]));
  }
  inventory.devices = std::move(sorted);
  for (Cable& cable : inventory.cables) {
    for (CableEnd& end : cable.ends) end.device = new_id[end.device];
  }
}

void check_size(const Inventory& inventory, const FileLocation& file) {
  const auto nic_links = std::ranges::count_if(inventory.cables, [&](const Cable& cable) {
    return inventory.devices[cable.ends[0].device].is_server();
  });
  const auto switches =
      std::ranges::count(inventory.devices, Role::network_switch, &DeviceRecord::role);
  if (nic_links == 0) {
    file.refuse(
        fmt::format("no cable joins a server to a switch (servers: {}, cabled switches: {})",
                    std::ssize(inventory.devices) - switches, switches));
  }
  check_limit(nic_links, kMaxNicLinks, "NIC links", file);
  check_limit(switches, sim::kMaxSwitches, "switches", file);
}

}  // namespace
}  // namespace readers

WiringFormat format_of_wiring(const std::filesystem::path& file) {
  return readers::format_of(load_text(file));
}

ParsedWiring read_wiring(const WiringSource& source) {
  using namespace readers;
  if (source.files.empty()) throw InputError{"fabric.file: the list is empty; give a path"};
  std::vector<TextFile> files;
  std::ranges::transform(source.files, std::back_inserter(files), load_text);
  const FileLocation file = files.front().whole();

  const WiringFormat format = source.format ? *source.format : format_of(files.front());
  Inventory inventory = read_files(files, format, source.design);
  filter_cables(inventory);
  sort_devices(inventory);
  check_size(inventory, file);
  recognise_tiers(inventory);
  recognise_planes(inventory);
  recognise_nics(inventory);
  Fabric fabric = assemble(inventory, source, file);
  if (format == WiringFormat::slurm) {
    fabric.network.gpus_per_nic =
        static_cast<std::uint32_t>(source.design.gpus_per_server / source.design.nics_in_server());
  }
  return {.fabric = std::move(fabric),
          .format = format,
          .scale_up = inventory.scale_up,
          .switch_latency = inventory.switch_latency,
          .notes = inventory.notes.lines()};
}

}  // namespace fabricsim::topology
