// These functions infer what a file leaves out of an Inventory, and keep what it states. They are
// called in the order in which they are declared.
#pragma once

#include "topology/readers/inventory.h"

namespace fabricsim::topology::readers {

// Tells servers from switches.
void recognise_roles(Inventory& inventory, const FileLocation& file);

// The next three functions require that devices are in the natural order of their names, that each
// cable has a switch at its second end, and that no cable joins a switch to itself.

// Gives each switch a tier.
void recognise_tiers(Inventory& inventory);

// Gives each switch a plane, numbered from 0.
void recognise_planes(Inventory& inventory);

// Assigns each cable end at a server to a NIC, and to a rail if the wiring has rails.
void recognise_nics(Inventory& inventory);

}  // namespace fabricsim::topology::readers
