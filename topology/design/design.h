// A regular fabric as an architect states it, and the counts that follow from that.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "topology/fabric.h"

namespace fabricsim::topology {

enum class Wiring : std::uint8_t { rail, tor, rail_only };

// Downlink capacity to uplink capacity.
struct Ratio {
  std::int64_t down = 1;
  std::int64_t up = 1;
};

// "2:1", "1.5:1" or "1:2".
std::string readable_ratio(double down_to_up);

struct Design {
  Wiring wiring = Wiring::rail;
  std::int64_t servers = 0;
  std::int64_t gpus_per_server = 0;
  std::int64_t servers_per_domain = 1;
  std::int64_t storage_servers = 0;
  std::int64_t nics_per_storage_server = 1;
  std::int64_t planes = 1;
  std::optional<std::int64_t> switch_ports;

  std::int64_t leaf_downlinks = 0;
  Ratio oversubscription;
  std::optional<std::int64_t> leaf_uplinks;  // Where set, in place of the ratio.
  std::optional<std::int64_t> spines;        // Per plane, and per pod or rail where there are such.
  bool rail_spines = false;

  std::optional<std::int64_t> leaves_per_pod;  // Set for three tiers.
  Ratio pod_oversubscription;
  std::optional<std::int64_t> super_spines;  // Per plane.

  LinkSpec nic_link;
  LinkSpec uplink;
  LinkSpec pod_link;
};

// Counts for one plane.
struct Layout {
  std::int64_t compute_leaves = 0;
  std::int64_t leaves = 0;                  // With those of the storage servers.
  std::int64_t fullest_leaf_downlinks = 0;  // Those with a cable.
  std::int64_t leaf_uplinks = 0;
  // A block is a set of leaves that share their spines: a pod, a rail, or the whole plane.
  std::int64_t blocks = 1;
  std::int64_t leaves_per_block = 0;
  std::int64_t spines_per_block = 0;
  std::int64_t spine_uplinks = 0;
  // Spine j of every pod connects to the same set of super-spines, of this many.
  std::int64_t super_spines_per_set = 0;
};

// A design that cannot be built. The message has the arithmetic and the nearest one that can.
class DesignError : public std::runtime_error {
 public:
  DesignError(std::string key, const std::string& why) : runtime_error{why}, key_{std::move(key)} {}
  // The member of the scenario's `fabric` section that is most at fault.
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

// Ratios hold on the fullest leaf and pod, and a tier that would join nothing is left out. Throws
// DesignError.
Layout lay_out(const Design& design);

}  // namespace fabricsim::topology
