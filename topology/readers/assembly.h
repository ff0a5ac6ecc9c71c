#pragma once

#include "topology/readers/inventory.h"

namespace fabricsim::topology::readers {

// Builds the Fabric of an inventory that recognition.h has completed. The numbers of its nodes,
// NICs and ports depend on their names, and not on the order of a file's lines.
Fabric assemble(Inventory& inventory, const WiringSource& source, const FileLocation& file);

}  // namespace fabricsim::topology::readers
