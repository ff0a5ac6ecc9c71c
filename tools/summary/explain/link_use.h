// Mean utilisation beside the peaks at several time scales.
#pragma once

#include <vector>

#include "tools/store/port_tables.h"
#include "tools/summary/explain/explanation.h"

namespace fabricsim::tools {

// Of the kinds of link that carried anything.
std::vector<LinkUse> measure_link_use(const hdf5::Handle& file, const StoredPorts& ports, Time end);

}  // namespace fabricsim::tools
