#include "topology/readers/assembly.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/base/format.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

// A cable as seen from one of its ends.
struct Port {
  std::uint32_t cable;
  std::uint8_t side;
};

class Assembler {
 public:
  Assembler(Inventory& inventory, const WiringSource& source, const FileLocation& file)
      : inventory_{inventory},
        source_{source},
        file_{file},
        node_of_(inventory.devices.size()),
        ports_(inventory.devices.size()),
        port_ids_(inventory.cables.size()) {}

  Fabric run() {
    for (std::uint32_t cable = 0; cable < inventory_.cables.size(); ++cable) {
      for (const std::uint8_t side : {0, 1}) {
        ports_[near({cable, side}).device].push_back({cable, side});
      }
    }
    const std::vector<DeviceId> order = node_order();
    for (const DeviceId id : order) add_node(id);
    for (const DeviceId id : order) number_ports(id);
    for (const DeviceId id : order) {
      add_links(id);
      if (inventory_.devices[id].is_server()) add_nics(id);
    }
    note_uneven_servers();
    return std::move(fabric_);
  }

 private:
  [[nodiscard]] const CableEnd& near(Port port) const {
    return inventory_.cables[port.cable].ends[port.side];
  }
  [[nodiscard]] const CableEnd& far(Port port) const {
    return inventory_.cables[port.cable].ends[1 - port.side];
  }

  [[nodiscard]] std::vector<DeviceId> node_order() const {
    std::vector<DeviceId> order(inventory_.devices.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](DeviceId id) {
      const DeviceRecord& record = inventory_.devices[id];
      return std::tuple{record.role, record.plane, record.is_server() ? kServerTier : record.tier,
                        id};
    });
    return order;
  }

  void add_node(DeviceId id) {
    const DeviceRecord& record = inventory_.devices[id];
    const std::int64_t cables = std::ssize(ports_[id]);
    check_limit(cables, sim::kMaxPorts, "cables at " + excerpt(record.name), file_);
    Device device;
    if (record.is_server()) {
      // A server for which the file states no domain gets a key that no stated one has.
      const std::int64_t domain = record.domain.value_or(-1 - std::int64_t{id});
      device.domain = domains_.try_emplace(domain, domains_.size()).first->second;
      device.is_storage = record.role == Role::storage;
      node_of_[id] = fabric_.add_server(source_.name_prefix + record.name, device);
      return;
    }
    device.tier = record.tier.value_or(kLeafTier);
    device.plane = record.plane.value_or(0);
    if (record.radix >= cables) {
      device.radix = record.radix;
    } else if (record.radix) {
      inventory_.notes.count("switches with more cables than ports, whose radix is not used",
                             record.name);
    }
    node_of_[id] = fabric_.add_switch(source_.name_prefix + record.name, device);
  }

  void number_ports(DeviceId id) {
    const bool is_server = inventory_.devices[id].is_server();
    std::ranges::sort(ports_[id], [&](Port first, Port second) {
      const auto nic_and_plane = [&](Port port) {
        return std::pair{near(port).nic, inventory_.devices[far(port).device].plane};
      };
      if (is_server && nic_and_plane(first) != nic_and_plane(second)) {
        return nic_and_plane(first) < nic_and_plane(second);
      }
      if (near(first).port != near(second).port) {
        return naturally_before(near(first).port, near(second).port);
      }
      if (far(first).device != far(second).device) {
        return node_of_[far(first).device] < node_of_[far(second).device];
      }
      if (far(first).port == far(second).port) return first.cable < second.cable;
      return naturally_before(far(first).port, far(second).port);
    });
    std::vector<std::string> labels;
    bool just_numbered = true;
    for (const Port port : ports_[id]) {
      const std::string& label = near(port).port;
      just_numbered &= label.empty() || label == std::to_string(labels.size());
      port_ids_[port.cable][port.side] = static_cast<PortId>(labels.size());
      labels.push_back(label);
    }
    if (!just_numbered) fabric_.devices[node_of_[id]].port_labels = std::move(labels);
  }

  void add_links(DeviceId id) {
    for (const Port port : ports_[id]) {
      const Cable& cable = inventory_.cables[port.cable];
      fabric_.network.nodes[node_of_[id]].ports.push_back(
          {.peer = node_of_[far(port).device],
           .peer_port = port_ids_[port.cable][1 - port.side],
           .rate = cable.rate.value_or(source_.design.nic_link.rate),
           .latency = cable.latency.value_or(source_.design.nic_link.latency)});
      if (cable.loss > 0) {
        fabric_.devices[node_of_[id]].port_losses[port_ids_[port.cable][port.side]] =
            cable.loss.value_or(0);
      }
      if (port.side == 1) continue;
      if (!cable.rate) inventory_.notes.count(no_rate_, cable.place.text());
      if (!cable.latency) inventory_.notes.count(no_latency_, cable.place.text());
    }
  }

  // Adds a server's NICs. If the file states how many there are, uncabled ones keep their numbers.
  void add_nics(DeviceId id) {
    const DeviceRecord& record = inventory_.devices[id];
    const std::vector<Port>& ports = ports_[id];
    const int stated = record.nics.value_or(ports.empty() ? 1 : 0);
    const bool rails_are_positions =
        std::ranges::any_of(ports, [&](Port port) { return near(port).nic == near(port).rail; });
    std::size_t next = 0;
    for (int position = 0; position < stated || next < ports.size(); ++position) {
      if (position >= stated) position = near(ports[next]).nic.value_or(0);
      const std::size_t first = next;
      while (next < ports.size() && near(ports[next]).nic.value_or(0) == position) ++next;
      if (record.nics && position >= stated) {
        inventory_.cables[ports[first].cable].place.refuse(
            fmt::format("{} is said to have {} NICs, numbered from 0, so it has no NIC {}",
                        excerpt(record.name), stated, position));
      }
      check_limit(std::ssize(fabric_.rail_of) + 1, kMaxNicLinks, "NICs", file_);
      fabric_.network.nics.push_back({.server = node_of_[id],
                                      .first_port = static_cast<PortId>(first),
                                      .port_count = static_cast<PortId>(next - first)});
      const int rail_if_uncabled = rails_are_positions ? position : Fabric::kNoRail;
      fabric_.rail_of.push_back(next > first ? near(ports[first]).rail : rail_if_uncabled);
    }
  }

  void note_uneven_servers() {
    std::vector<int> nics(fabric_.network.server_count);
    for (const sim::Nic& nic : fabric_.network.nics) {
      if (!fabric_.devices[nic.server].is_storage) ++nics[nic.server];
    }
    Tally<int> usual;
    for (const int count : nics) usual.add(count, count);
    const std::string what = fmt::format(
        "servers whose NICs, and so GPUs, are not the usual {}, which shifts later NICs' numbers",
        usual.winner());
    for (NodeId id = 0; id < nics.size(); ++id) {
      if (nics[id] > 0 && nics[id] != usual.winner()) {
        inventory_.notes.count(what, fabric_.node(id).name);
      }
    }
  }

  Inventory& inventory_;
  const WiringSource& source_;
  const FileLocation& file_;
  std::string no_rate_ = "cables with no rate, given " + readable(source_.design.nic_link.rate);
  std::string no_latency_ =
      "cables with no latency, given " + readable(source_.design.nic_link.latency);
  std::vector<NodeId> node_of_;                  // By DeviceId.
  std::vector<std::vector<Port>> ports_;         // By DeviceId.
  std::vector<std::array<PortId, 2>> port_ids_;  // By cable and side.
  std::unordered_map<std::int64_t, std::uint32_t> domains_;
  Fabric fabric_;
};

}  // namespace

Fabric assemble(Inventory& inventory, const WiringSource& source, const FileLocation& file) {
  return Assembler{inventory, source, file}.run();
}

}  // namespace fabricsim::topology::readers
