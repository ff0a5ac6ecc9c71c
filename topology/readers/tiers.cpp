// A switch's tier is one more than its distance from a leaf. The work is in finding the leaves:
// a spine may carry a stray server, and a leaf may have none.
#include <algorithm>
#include <iterator>
#include <optional>
#include <vector>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

constexpr int kUnreached = 0;

class TierFinder {
 public:
  explicit TierFinder(const Inventory& inventory)
      : inventory_{inventory},
        neighbours_{inventory.switch_neighbours()},
        server_cables_(inventory.devices.size()) {
    for (const Cable& cable : inventory.cables) {
      if (inventory.devices[cable.ends[0].device].is_server()) {
        ++server_cables_[cable.ends[1].device];
      }
    }
  }

  std::vector<int> find() {
    Tally<int> usual;
    for (const int count : server_cables_) usual.add(count, count);
    add_leaves([&](DeviceId id) {
      const std::optional<int>& stated = inventory_.devices[id].tier;
      return stated ? stated == kLeafTier : 2 * server_cables_[id] > usual.winner();
    });
    add_leaves([&](DeviceId id) {
      return server_cables_[id] > 0 && !joins_leaves(id) && !joins_pods(id);
    });
    add_leaves([&](DeviceId id) {
      return tiers_[id] == kSuperSpineTier && shares_spines_with_a_leaf(id);
    });
    return tiers_;
  }

  [[nodiscard]] int server_cables(DeviceId id) const { return server_cables_[id]; }

 private:
  // Adds the leaves, and measures every distance anew.
  void add_leaves(const auto& is_leaf) {
    std::vector<DeviceId> queue;
    for (DeviceId id = 0; id < server_cables_.size(); ++id) {
      if ((!tiers_.empty() && tiers_[id] == kLeafTier) || is_leaf(id)) queue.push_back(id);
    }
    tiers_.assign(server_cables_.size(), kUnreached);
    for (const DeviceId leaf : queue) tiers_[leaf] = kLeafTier;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const DeviceId peer : neighbours_[queue[next]]) {
        if (tiers_[peer] != kUnreached) continue;
        tiers_[peer] = tiers_[queue[next]] + 1;
        queue.push_back(peer);
      }
    }
    // A spine's typical leaf is its median one, because a miswired cable tends to come from a leaf
    // that is far off in the order.
    typical_leaf_.assign(server_cables_.size(), 0);
    for (const DeviceId id : queue) {
      const std::vector<DeviceId> leaves = neighbours_in(id, kLeafTier);
      if (!leaves.empty()) typical_leaf_[id] = leaves[leaves.size() / 2];
    }
  }

  [[nodiscard]] std::vector<DeviceId> neighbours_in(DeviceId id, int tier) const {
    std::vector<DeviceId> found;
    std::ranges::copy_if(neighbours_[id], std::back_inserter(found),
                         [&](DeviceId peer) { return tiers_[peer] == tier; });
    return found;
  }

  [[nodiscard]] bool joins_leaves(DeviceId id) const {
    return neighbours_in(id, kLeafTier).size() > 1;
  }

  [[nodiscard]] bool joins_pods(DeviceId id) const {
    return tiers_[id] == kSuperSpineTier && neighbours_[id].size() > 1 &&
           !shares_spines_with_a_leaf(id);
  }

  // Returns whether one leaf is cabled to most of the same spines as this switch. If so, this
  // switch is a leaf too, because a super-spine joins the spines of different pods.
  [[nodiscard]] bool shares_spines_with_a_leaf(DeviceId id) const {
    const std::vector<DeviceId> spines = neighbours_in(id, kSpineTier);
    if (spines.size() < 2) return false;
    const std::vector<DeviceId>& of_leaf = neighbours_[typical_leaf_[spines.front()]];
    const auto shared = std::ranges::count_if(
        spines, [&](DeviceId spine) { return std::ranges::binary_search(of_leaf, spine); });
    return 2 * shared > std::ssize(neighbours_[id]);
  }

  const Inventory& inventory_;
  std::vector<std::vector<DeviceId>> neighbours_;
  std::vector<int> server_cables_;  // By DeviceId.
  std::vector<int> tiers_;
  std::vector<DeviceId> typical_leaf_;  // By a spine's DeviceId.
};

}  // namespace

void recognise_tiers(Inventory& inventory) {
  TierFinder finder{inventory};
  const std::vector<int> tiers = finder.find();
  for (DeviceId id = 0; id < tiers.size(); ++id) {
    DeviceRecord& record = inventory.devices[id];
    if (record.is_server()) continue;
    if (!record.tier) {
      record.tier = std::max(tiers[id], kLeafTier);
      if (record.tier == kLeafTier && finder.server_cables(id) == 0) {
        inventory.notes.count("switches taken as leaves, though they have no server", record.name);
      }
      if (record.tier > kSuperSpineTier) {
        inventory.notes.count("switches taken to be above the third tier", record.name);
      }
    }
    if (record.tier > kLeafTier && finder.server_cables(id) > 0) {
      inventory.notes.count("switches above the leaves that have servers of their own",
                            record.name);
    }
  }
  bool has_uplinks = false;
  for (const Cable& cable : inventory.cables) {
    const DeviceRecord& first = inventory.devices[cable.ends[0].device];
    if (first.is_server()) continue;
    has_uplinks = true;
    if (first.tier != inventory.devices[cable.ends[1].device].tier) continue;
    inventory.notes.count("cables within a tier, routed as uplinks of the switch that sorts first",
                          cable.place.text());
  }
  if (!has_uplinks) inventory.notes.add("no cable joins two switches, so there are no spines");
}

}  // namespace fabricsim::topology::readers
