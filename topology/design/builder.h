#pragma once

#include <string>

#include "topology/design/design.h"
#include "topology/fabric.h"

namespace fabricsim::topology {

// Wires a design, or throws DesignError. Every node's name begins with `prefix`.
Fabric build_fabric(const Design& design, const std::string& prefix = "");

}  // namespace fabricsim::topology
