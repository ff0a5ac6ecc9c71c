// Capacity arithmetic: how many uplinks a leaf needs, and how many switches a cluster.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/units.h"

namespace fabricsim::topology {

// The traffic that one leaf must carry upward. The leaf has one uplink to each spine.
struct UplinkDemand {
  Rate downlinks;  // The total rate of the leaf's downlinks.
  Rate uplink;
  Rate peak;
  double local_share = 0;  // The share of `peak` that stays inside the leaf.
  double headroom = 0;
  std::int64_t lost_spines = 0;
  // If true, all NICs burst together at line rate, so the peak is the downlinks' capacity.
  bool synchronized = false;

  [[nodiscard]] Rate needed() const;
  [[nodiscard]] std::int64_t spines() const;
  [[nodiscard]] double ratio_with(std::int64_t spines) const {
    return downlinks.real() / (uplink.real() * static_cast<double>(spines));
  }
};

// The smallest non-blocking fabric in which every switch of a tier is wired alike.
struct NonBlocking {
  int tiers = 1;
  // This is also the number of a leaf's uplinks and of a pod's leaves, if there are any.
  std::int64_t leaf_downlinks = 0;
  std::int64_t leaves = 1;
  std::int64_t pods = 0;
  std::int64_t spines = 0;
  std::int64_t super_spines = 0;
};

// Returns the most endpoints that a non-blocking fabric of so many tiers can have. `radix` counts
// links, so it is twice the ports if each port breaks out to two.
std::int64_t most_endpoints(int tiers, std::int64_t radix);
// Returns std::nullopt if three tiers are too few.
std::optional<NonBlocking> size_non_blocking(std::int64_t endpoints, std::int64_t radix);

}  // namespace fabricsim::topology
