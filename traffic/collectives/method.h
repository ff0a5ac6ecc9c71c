// How a job's collectives are carried out, and on what.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/api/config.h"
#include "traffic/collectives/custom.h"
#include "traffic/collectives/nccl_config.h"
#include "traffic/collectives/token_routing.h"

namespace fabricsim::traffic {

// What a job's hardware offers at best, whatever the wiring.
struct BestCase {
  Rate nic_rate;  // Of all its links, with headers.
  double nic_payload_bits_per_second = 0;
  Time nic_to_nic;  // Latency through one switch.
  sim::ScaleUpConfig scale_up;
  std::int64_t ranks_per_domain = 0;  // How many of its ranks one scale-up domain can hold.
};

// Which GPUs may send another's traffic by their NIC, so that it arrives by the NIC of the same
// position (PXN). NCCL can use only those of the group.
enum class Relays : std::uint8_t { none, in_group, in_server };

// Returns the aggregation trees that join some NICs, one for each of a NIC's links.
using TreeFinder = std::function<std::vector<sim::AggregationTree>(std::span<const sim::NicId>)>;

struct Method {
  // Where these two are not set, NCCL chooses.
  const Algorithm* algorithm = nullptr;
  std::optional<Protocol> protocol;
  std::shared_ptr<const CustomAlgorithm> custom;  // If set, it takes the algorithm's place.
  double skew = 0;         // Zipf's exponent, over the receivers of an all-to-all or a dispatch.
  std::uint64_t seed = 0;  // Draws the receivers' order of popularity.
  TokenRouting routing;
  sim::Priority priority = 0;
  Relays relays = Relays::none;
  NcclConfig nccl;
  BestCase hardware;
};

}  // namespace fabricsim::traffic
