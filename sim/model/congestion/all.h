// The values of `transport.congestion_control`.
#pragma once

#include "sim/model/congestion/dcqcn.h"
#include "sim/model/congestion/dcqcn_paper.h"
#include "sim/model/congestion/hpcc.h"
#include "sim/model/congestion/nscc.h"

namespace fabricsim::sim {

using CongestionControls = Catalogue<LineRate, Dcqcn, DcqcnPaper, Hpcc, Nscc>;

}  // namespace fabricsim::sim
