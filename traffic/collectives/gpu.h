// Where a GPU of a job stands.
#pragma once

#include <cstdint>

#include "sim/api/network.h"

namespace fabricsim::traffic {

struct Gpu {
  sim::GpuId id = 0;
  sim::NicId nic = 0;  // Neighbouring GPUs may share one.
  sim::NodeId server = 0;
  std::uint32_t domain = 0;  // Its scale-up domain.
  std::uint32_t rail = 0;    // Its NIC's position in the server, whatever the wiring.
};

}  // namespace fabricsim::traffic
