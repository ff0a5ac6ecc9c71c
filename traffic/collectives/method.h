// How a job's collectives are carried out, and on what.
#pragma once

#include <memory>
#include <optional>

#include "sim/api/config.h"
#include "traffic/collectives/custom.h"

namespace fabricsim::traffic {

// What a job's hardware offers at best, whatever the wiring.
struct BestCase {
  double nic_payload_bits_per_second = 0;
  Time nic_to_nic;  // Latency through one switch.
  sim::ScaleUpConfig scale_up;
};

struct Method {
  // Where these two are not set, NCCL chooses. Only an AllReduce has a choice of algorithm.
  const Algorithm* algorithm = nullptr;
  std::optional<Protocol> protocol;
  std::shared_ptr<const CustomAlgorithm> custom;  // If set, it takes the algorithm's place.
  double skew = 0;         // Zipf's exponent, over an all-to-all's receivers.
  std::uint64_t seed = 0;  // Draws the receivers' order of popularity.
  sim::Priority priority = 0;
  NcclConfig nccl;
  BestCase hardware;
};

// A ring that leaves an island by another NIC than it entered saves a hop over the scale-up
// network. NCCL lays it so only if that network is the limit. Islands then take turns at the two
// NICs, which keeps each link on a rail if the islands are equal, and even in number.
inline bool crosses_nics(const Shape& shape, const Method& method) {
  const Rank gpus = shape.largest_island();
  return method.nccl.cross_nic && shape.islands() % 2 == 0 && gpus > 1 &&
         shape.ranks() == gpus * shape.islands() &&
         method.hardware.scale_up.rate.real() < gpus * method.hardware.nic_payload_bits_per_second;
}

// Returns the busbw that the scale-up links allow a ring, in bits per second.
inline double scale_up_limit(const Shape& shape, const Method& method) {
  const double gpus = shape.largest_island();
  return method.hardware.scale_up.rate.real() *
         (crosses_nics(shape, method) ? gpus / (gpus - 1) : 1);
}

}  // namespace fabricsim::traffic
