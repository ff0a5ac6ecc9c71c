#pragma once

#include "topology/design/builder.h"

namespace fabricsim::testing {

// 8 GPUs a server, 32 downlinks a leaf, 1:1, and every link 400 Gb/s and 1 us.
inline topology::Design plain_design(topology::Wiring wiring, std::int64_t servers) {
  topology::Design design;
  design.wiring = wiring;
  design.servers = servers;
  design.gpus_per_server = 8;
  design.leaf_downlinks = 32;
  design.nic_link = design.uplink = design.pod_link = {.rate = 400_Gbps, .latency = 1_us};
  return design;
}

inline std::int64_t count_tier(const topology::Fabric& fabric, int tier) {
  return std::ranges::count(fabric.devices, tier, &topology::Device::tier);
}

}  // namespace fabricsim::testing
