// Where a GPU of a job stands.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/api/network.h"

namespace fabricsim::traffic {

struct Gpu {
  sim::NicId nic = 0;
  sim::NodeId server = 0;
  std::uint32_t domain = 0;  // Its scale-up domain.
  // Set where PXN is on. Traffic to it then leaves other servers by their NIC on this rail.
  std::optional<std::uint32_t> pxn_rail{};
};

}  // namespace fabricsim::traffic
