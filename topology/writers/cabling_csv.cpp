#include "topology/writers/cabling_csv.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/csv_text.h"
#include "topology/routing/routing.h"

namespace fabricsim::topology {
namespace {

// Formats `amount` / `unit` exactly, with no trailing zeros. `unit` is a power of ten.
std::string decimal(std::int64_t amount, std::int64_t unit) {
  std::string text =
      fmt::format("{}.{}", amount / unit, std::to_string(unit + (amount % unit)).substr(1));
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

// Cabling sheets give speeds as bare Mb/s. A very low or high one gets a unit, since it could be
// misread.
std::string speed_cell(Rate rate) {
  return decimal(rate.count(), 1'000'000) + (rate < 10_Gbps || rate > 6400_Gbps ? "Mbps" : "");
}

// Returns a device's cells for role, plane and radix.
std::string device_cells(const Device& device) {
  if (device.tier == kServerTier) return device.is_storage ? "storage,," : "server,,";
  constexpr std::array kRoles{"leaf", "spine", "superspine"};
  return fmt::format(
      "{},{},{}",
      device.tier <= kSuperSpineTier ? kRoles[device.tier - 1] : fmt::format("tier{}", device.tier),
      device.plane, device.radix ? std::to_string(*device.radix) : "");
}

// Returns a cable's last cell with its comma, or nothing if it loses no packets.
std::string loss_cell(const Device& device, PortId port) {
  const auto loss = device.port_losses.find(port);
  return loss == device.port_losses.end() ? "" : fmt::format(",{}", loss->second);
}

void write_cable(const Fabric& fabric, NodeId node, PortId port, std::string_view server_cells,
                 std::ostream& out) {
  const sim::Link& link = fabric.node(node).ports[port];
  out << fmt::format(
      "{},{},{},{},{},{}ns,{},{},{}{}\n", csv_field(fabric.node(node).name),
      csv_field(fabric.port_label(node, port)), csv_field(fabric.node(link.peer).name),
      csv_field(fabric.port_label(link.peer, link.peer_port)), speed_cell(link.rate),
      decimal(link.latency.count(), 1000), device_cells(fabric.devices[node]),
      device_cells(fabric.devices[link.peer]), server_cells, loss_cell(fabric.devices[node], port));
}

void write_server(const Fabric& fabric, NodeId server, std::ostream& out) {
  const std::vector<sim::Nic>& all = fabric.network.nics;
  const auto nics = std::ranges::equal_range(all, server, {}, &sim::Nic::server);
  const Device& device = fabric.devices[server];
  if (fabric.node(server).ports.empty()) {
    // Without this row the server would vanish, and later NICs would change their numbers.
    out << fmt::format("{},,,,,,{},,,,{},{},,\n", csv_field(fabric.node(server).name),
                       device_cells(device), device.domain, nics.size());
  }
  for (auto nic = nics.begin(); nic != nics.end(); ++nic) {
    const int rail = fabric.rail_of[nic - all.begin()];
    const std::string cells =
        fmt::format("{},{},{},{}", device.domain, nics.size(), nic - nics.begin(),
                    rail == Fabric::kNoRail ? "" : std::to_string(rail));
    for (PortId i = 0; i < nic->port_count; ++i) {
      write_cable(fabric, server, nic->first_port + i, cells, out);
    }
  }
}

}  // namespace

void write_cabling_csv(const Fabric& fabric, std::ostream& out) {
  out << "StartDevice,StartPort,EndDevice,EndPort,Speed,Latency,StartRole,StartPlane,StartRadix,"
         "EndRole,EndPlane,EndRadix,StartDomain,StartNics,StartNic,StartRail";
  const auto is_lossless = [](const Device& device) { return device.port_losses.empty(); };
  out << (std::ranges::all_of(fabric.devices, is_lossless) ? "\n" : ",Loss\n");
  for (NodeId id = 0; id < fabric.network.server_count; ++id) write_server(fabric, id, out);
  for (NodeId id = fabric.network.server_count; id < fabric.node_count(); ++id) {
    const std::vector<sim::Link>& ports = fabric.node(id).ports;
    for (std::size_t port = 0; port < ports.size(); ++port) {
      if (is_above(fabric, ports[port].peer, id)) write_cable(fabric, id, port, ",,,", out);
    }
  }
}

}  // namespace fabricsim::topology
