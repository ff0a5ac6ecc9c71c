// Capacity arithmetic: how many uplinks a leaf needs, and how many switches a cluster.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/base/units.h"

namespace fabricsim::topology {

// One uplink goes to each spine.
struct UplinkDemand {
  Rate downlinks;  // Of one leaf, together.
  Rate uplink;
  Rate peak;
  double local_share = 0;  // Of the peak: it stays inside the leaf.
  double headroom = 0;
  std::int64_t lost_spines = 0;
  // All NICs burst together at line rate, so the peak is the downlinks' capacity.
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
  std::int64_t leaf_downlinks =
      0;  // Also a leaf's uplinks and a pod's leaves, where there are any.
  std::int64_t leaves = 1;
  std::int64_t pods = 0;
  std::int64_t spines = 0;
  std::int64_t super_spines = 0;
};

// `radix` counts links, so it is twice the ports if each breaks out to two.
std::int64_t most_endpoints(int tiers, std::int64_t radix);
// Empty if three tiers are too few.
std::optional<NonBlocking> size_non_blocking(std::int64_t endpoints, std::int64_t radix);

}  // namespace fabricsim::topology
