// Writes a fabric as a graph, for Graphviz, NetworkX and the like.
#pragma once

#include <ostream>

#include "topology/fabric.h"

namespace fabricsim::topology {

void write_dot(const Fabric& fabric, std::ostream& out);
void write_graphml(const Fabric& fabric, std::ostream& out);

}  // namespace fabricsim::topology
