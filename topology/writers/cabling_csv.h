#pragma once

#include <ostream>

#include "topology/fabric.h"

namespace fabricsim::topology {

// Writes one row for each cable, lower end first. read_wiring() reads it back to the same fabric.
void write_cabling_csv(const Fabric& fabric, std::ostream& out);

}  // namespace fabricsim::topology
