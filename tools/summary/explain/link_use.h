// Measures the mean utilisation of links, and their peaks over windows of several lengths.
#pragma once

#include <vector>

#include "tools/store/port_tables.h"
#include "tools/summary/explain/explanation.h"

namespace fabricsim::tools {

// Returns an entry for each kind of link that carried traffic.
std::vector<LinkUse> measure_link_use(const hdf5::Handle& file, const StoredPorts& ports, Time end);

}  // namespace fabricsim::tools
