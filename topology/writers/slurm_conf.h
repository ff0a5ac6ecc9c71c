#pragma once

#include <ostream>

#include "topology/fabric.h"

namespace fabricsim::topology {

// Slurm's topology.conf, for its tree plugin. Slurm wants to know only which servers are near each
// other, so switches with the same things below them are listed once.
void write_slurm_conf(const Fabric& fabric, std::ostream& out);

}  // namespace fabricsim::topology
