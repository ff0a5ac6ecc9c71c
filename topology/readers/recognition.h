// Fills in what a file leaves out of a Survey, and keeps what it states. Called in this order.
#pragma once

#include "topology/readers/survey.h"

namespace fabricsim::topology::readers {

// Tells servers from switches.
void recognise_roles(Survey& survey, const Place& file);

// From here on, boxes are in the natural order of their names, each cable has a switch at its
// second end, and no cable joins a switch to itself.

// Gives each switch a tier.
void recognise_tiers(Survey& survey);

// Gives each switch a plane, numbered from 0.
void recognise_planes(Survey& survey);

// Gives each server's plug a NIC, and a rail if the wiring has rails.
void recognise_nics(Survey& survey);

}  // namespace fabricsim::topology::readers
