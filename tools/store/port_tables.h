// Reads and checks a run's /ports and /series. Failures throw hdf5::Error.
#pragma once

#include <string>
#include <vector>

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
};

StoredPorts read_ports(const hdf5::Handle& file);
sim::Series read_series(const hdf5::Handle& file, const StoredPorts& ports);

}  // namespace fabricsim::tools
