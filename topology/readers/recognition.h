// Fills in what a file leaves out of a Survey, and keeps what it states. Called in this order.
#pragma once

#include "topology/readers/inventory.h"

namespace fabricsim::topology::readers {

// Tells servers from switches.
void recognise_roles(Inventory& inventory, const Place& file);

// From here on, boxes are in the natural order of their names, each cable has a switch at its
// second end, and no cable joins a switch to itself.

// Gives each switch a tier.
void recognise_tiers(Inventory& inventory);

// Gives each switch a plane, numbered from 0.
void recognise_planes(Inventory& inventory);

// Gives each server's plug a NIC, and a rail if the wiring has rails.
void recognise_nics(Inventory& inventory);

}  // namespace fabricsim::topology::readers
