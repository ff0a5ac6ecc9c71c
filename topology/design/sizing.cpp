#include "topology/design/sizing.h"

#include <algorithm>
#include <cmath>

namespace fabricsim::topology {
namespace {

// Returns the fewest switches among which each of `below` others can divide its `uplinks` evenly.
std::int64_t fewest_sharing_evenly(std::int64_t below, std::int64_t uplinks, std::int64_t radix) {
  std::int64_t parallel = std::min(uplinks, radix / below);
  while (uplinks % parallel != 0) --parallel;
  return uplinks / parallel;
}

}  // namespace

Rate UplinkDemand::needed() const {
  // The rate is rounded, so that floating-point error cannot add an uplink to an exact fit.
  return synchronized ? downlinks
                      : Rate{std::llround(peak.real() * (1 - local_share) * (1 + headroom))};
}

std::int64_t UplinkDemand::spines() const {
  const std::int64_t working = divide_up(needed().count(), uplink.count());
  return synchronized || working == 0 ? working : working + lost_spines;
}

std::int64_t most_endpoints(int tiers, std::int64_t radix) {
  return tiers == 1 ? radix : radix / 2 * most_endpoints(tiers - 1, radix);
}

std::optional<NonBlocking> size_non_blocking(std::int64_t endpoints, std::int64_t radix) {
  if (endpoints <= most_endpoints(1, radix)) return NonBlocking{.leaf_downlinks = endpoints};
  const std::int64_t half = radix / 2;
  const std::int64_t leaves = divide_up(endpoints, half);
  if (endpoints <= most_endpoints(2, radix)) {
    return NonBlocking{.tiers = 2,
                       .leaf_downlinks = half,
                       .leaves = leaves,
                       .spines = fewest_sharing_evenly(leaves, half, radix)};
  }
  if (endpoints > most_endpoints(3, radix)) return std::nullopt;
  const std::int64_t pods = divide_up(leaves, half);
  return NonBlocking{.tiers = 3,
                     .leaf_downlinks = half,
                     .leaves = leaves,
                     .pods = pods,
                     .spines = pods * half,
                     .super_spines = half * fewest_sharing_evenly(pods, half, radix)};
}

}  // namespace fabricsim::topology
