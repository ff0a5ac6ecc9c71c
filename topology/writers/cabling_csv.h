#pragma once

#include <ostream>

#include "topology/fabric.h"

namespace fabricsim::topology {

// One row for each cable, from its lower end. read_wiring reads it back to the same fabric.
void write_cabling_csv(const Fabric& fabric, std::ostream& out);

}  // namespace fabricsim::topology
