// A switch's tier is one more than its distance from a leaf. The work is in finding the leaves:
// a spine may carry a stray server, and a leaf may have none.
#include <algorithm>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

constexpr int kUnreached = 0;

class TierFinder {
 public:
  explicit TierFinder(const Survey& survey)
      : survey_{survey}, neighbours_{survey.switch_neighbours()}, hosts_(survey.boxes.size()) {
    for (const Cable& cable : survey.cables) {
      if (survey.boxes[cable.ends[0].box].is_server()) ++hosts_[cable.ends[1].box];
    }
  }

  std::vector<int> find() {
    Tally<int> usual;
    for (const int count : hosts_) usual.add(count, count);
    add_leaves([&](BoxId id) {
      const std::optional<int>& stated = survey_.boxes[id].tier;
      return stated ? stated == kLeafTier : 2 * hosts_[id] > usual.winner();
    });
    add_leaves([&](BoxId id) { return hosts_[id] > 0 && !joins_leaves(id) && !joins_pods(id); });
    add_leaves([&](BoxId id) { return tiers_[id] == kSuperSpineTier && is_beside_a_leaf(id); });
    return tiers_;
  }

  [[nodiscard]] int hosts(BoxId id) const { return hosts_[id]; }

 private:
  // Adds the leaves, and measures every distance anew.
  void add_leaves(const auto& is_leaf) {
    std::vector<BoxId> queue;
    for (BoxId id = 0; id < hosts_.size(); ++id) {
      if ((!tiers_.empty() && tiers_[id] == kLeafTier) || is_leaf(id)) queue.push_back(id);
    }
    tiers_.assign(hosts_.size(), kUnreached);
    for (const BoxId leaf : queue) tiers_[leaf] = kLeafTier;
    for (std::size_t next = 0; next < queue.size(); ++next) {
      for (const BoxId peer : neighbours_[queue[next]]) {
        if (tiers_[peer] != kUnreached) continue;
        tiers_[peer] = tiers_[queue[next]] + 1;
        queue.push_back(peer);
      }
    }
    // The middle one, as a miswired cable tends to come from a leaf far off in the order.
    typical_leaf_.assign(hosts_.size(), 0);
    for (const BoxId id : queue) {
      const std::vector<BoxId> leaves = neighbours_in(id, kLeafTier);
      if (!leaves.empty()) typical_leaf_[id] = leaves[leaves.size() / 2];
    }
  }

  [[nodiscard]] std::vector<BoxId> neighbours_in(BoxId id, int tier) const {
    std::vector<BoxId> found;
    std::ranges::copy_if(neighbours_[id], std::back_inserter(found),
                         [&](BoxId peer) { return tiers_[peer] == tier; });
    return found;
  }

  [[nodiscard]] bool joins_leaves(BoxId id) const {
    return neighbours_in(id, kLeafTier).size() > 1;
  }

  [[nodiscard]] bool joins_pods(BoxId id) const {
    return tiers_[id] == kSuperSpineTier && neighbours_[id].size() > 1 && !is_beside_a_leaf(id);
  }

  // A switch whose spines one leaf already joins is a leaf too: a super-spine joins those of
  // different pods.
  [[nodiscard]] bool is_beside_a_leaf(BoxId id) const {
    const std::vector<BoxId> spines = neighbours_in(id, kSpineTier);
    if (spines.size() < 2) return false;
    const std::vector<BoxId>& of_leaf = neighbours_[typical_leaf_[spines.front()]];
    const auto shared = std::ranges::count_if(
        spines, [&](BoxId spine) { return std::ranges::binary_search(of_leaf, spine); });
    return 2 * shared > std::ssize(neighbours_[id]);
  }

  const Survey& survey_;
  std::vector<std::vector<BoxId>> neighbours_;
  std::vector<int> hosts_;  // Cables to servers.
  std::vector<int> tiers_;
  std::vector<BoxId> typical_leaf_;  // Of a spine.
};

}  // namespace

void recognise_tiers(Survey& survey) {
  TierFinder finder{survey};
  const std::vector<int> tiers = finder.find();
  for (BoxId id = 0; id < tiers.size(); ++id) {
    Box& box = survey.boxes[id];
    if (box.is_server()) continue;
    if (!box.tier) {
      box.tier = std::max(tiers[id], kLeafTier);
      if (box.tier == kLeafTier && finder.hosts(id) == 0) {
        survey.notes.count("switches taken as leaves, though they have no server", box.name);
      }
      if (box.tier > kSuperSpineTier) {
        survey.notes.count("switches taken to be above the third tier", box.name);
      }
    }
    if (box.tier > kLeafTier && finder.hosts(id) > 0) {
      survey.notes.count("switches above the leaves that have servers of their own", box.name);
    }
  }
  bool has_uplinks = false;
  for (const Cable& cable : survey.cables) {
    const Box& first = survey.boxes[cable.ends[0].box];
    if (first.is_server()) continue;
    has_uplinks = true;
    if (first.tier != survey.boxes[cable.ends[1].box].tier) continue;
    survey.notes.count("cables within a tier, routed as uplinks of the switch that sorts first",
                       cable.place.text());
  }
  if (!has_uplinks) survey.notes.add("no cable joins two switches, so there are no spines");
}

}  // namespace fabricsim::topology::readers
