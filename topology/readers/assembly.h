#pragma once

#include "topology/readers/survey.h"

namespace fabricsim::topology::readers {

// Numbers the nodes, NICs and ports of a survey that recognition has completed. The numbers depend
// on names and not on the order of a file's lines.
Fabric assemble(Survey& survey, const WiringSource& source, const Place& file);

}  // namespace fabricsim::topology::readers
