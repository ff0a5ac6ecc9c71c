#pragma once

#include "topology/readers/inventory.h"

namespace fabricsim::topology::readers {

// Numbers the nodes, NICs and ports of a survey that recognition has completed. The numbers depend
// on names and not on the order of a file's lines.
Fabric assemble(Inventory& inventory, const WiringSource& source, const Place& file);

}  // namespace fabricsim::topology::readers
