#pragma once

#include <ostream>

#include "topology/fabric.h"

namespace fabricsim::topology {

// Writes the topology.conf of Slurm's tree plugin. Slurm needs to know only which servers are near
// each other, so switches with the same children are listed once.
void write_slurm_conf(const Fabric& fabric, std::ostream& out);

}  // namespace fabricsim::topology
