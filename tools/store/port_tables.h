// Reads and checks a run's /ports and /series. Failures throw hdf5::Error.
#pragma once

#include <string>
#include <vector>

#include "scenarios/run/link_changes.h"
#include "sim/api/results.h"

namespace fabricsim::tools {

namespace hdf5 {
class Handle;
}

struct StoredNode {
  std::string name;
  int tier = 0;  // Servers are 0, and leaves 1.
};

struct StoredPorts {
  // Nodes are listed network by network, and each network's servers come first.
  std::vector<StoredNode> nodes;
  std::vector<sim::PortRecord> ports;  // The ports of one node are consecutive.
  // Each port's kind of link, such as "leaf to spine". In a named network it starts with "NAME/".
  std::vector<std::string> link_kinds;
  std::vector<scenarios::LinkChange> changes;
  std::vector<std::size_t> deadlock;  // The ports of its cycle, if there was one.

  // Returns a name such as "leaf1 uplink 0 (to spine0)".
  [[nodiscard]] std::string name_of(std::size_t port) const {
    return name_port(ports, port, [&](std::uint32_t node) {
      return std::pair<std::string_view, int>{nodes[node].name, nodes[node].tier};
    });
  }
};

StoredPorts read_ports(const hdf5::Handle& file);
sim::Series read_series(const hdf5::Handle& file, const StoredPorts& ports);

}  // namespace fabricsim::tools
