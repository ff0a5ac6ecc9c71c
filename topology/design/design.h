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

// Formats a ratio as "2:1", "1.5:1" or "1:2".
std::string readable_ratio(double down_to_up);

struct Design {
  Wiring wiring = Wiring::rail;
  std::int64_t servers = 0;
  std::int64_t gpus_per_server = 0;
  std::optional<std::int64_t> nics_per_server;  // Unset: one for each GPU.
  std::int64_t servers_per_domain = 1;
  std::int64_t storage_servers = 0;
  std::int64_t nics_per_storage_server = 1;
  std::int64_t planes = 1;
  bool dual_tor = false;  // Leaves come in pairs, and each NIC has a link to both of a pair.
  std::optional<std::int64_t> switch_ports;

  std::int64_t leaf_downlinks = 0;
  Ratio oversubscription;
  std::optional<std::int64_t> leaf_uplinks;  // If set, it overrides `oversubscription`.
  std::optional<std::int64_t> spines;        // Per pod or rail if any, and else per plane.
  bool rail_spines = false;

  std::optional<std::int64_t> leaves_per_pod;  // Setting it makes three tiers.
  Ratio pod_oversubscription;
  std::optional<std::int64_t> super_spines;  // Per plane.

  LinkSpec nic_link;
  LinkSpec uplink;
  LinkSpec pod_link;

  [[nodiscard]] std::int64_t nics_in_server() const {
    return nics_per_server.value_or(gpus_per_server);
  }
  [[nodiscard]] std::int64_t leaves_per_nic() const { return dual_tor ? 2 : 1; }  // In one plane.
};

// The numbers of switches and links in one plane of a design.
struct Layout {
  std::int64_t compute_leaves = 0;
  std::int64_t leaves = 0;                  // Includes the leaves of the storage servers.
  std::int64_t fullest_leaf_downlinks = 0;  // Only ports with a cable count.
  std::int64_t leaf_uplinks = 0;
  // A block is a set of leaves that share their spines: a pod, a rail, or the whole plane.
  std::int64_t blocks = 1;
  std::int64_t leaves_per_block = 0;
  std::int64_t spines_per_block = 0;
  std::int64_t spine_uplinks = 0;
  // Spine j of every pod connects to the same set of super-spines. This is the size of one set.
  std::int64_t super_spines_per_set = 0;
};

// Reports a design that cannot be built. The message shows the arithmetic, and the nearest design
// that can be built.
class DesignError : public std::runtime_error {
 public:
  DesignError(std::string key, const std::string& why) : runtime_error{why}, key_{std::move(key)} {}
  // Returns the key under the scenario's `fabric` that is most likely wrong.
  [[nodiscard]] const std::string& key() const { return key_; }

 private:
  std::string key_;
};

// Computes a design's counts. Its ratios hold on the fullest leaf and pod, and a tier that would
// join nothing is left out. Throws DesignError.
Layout lay_out(const Design& design);

}  // namespace fabricsim::topology
