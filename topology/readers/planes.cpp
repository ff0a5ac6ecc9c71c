// Finds the planes. Planes share no switch, but neither do the rails of a rail-only fabric. So
// connected components of switches count as planes only if single NICs have cables into several.
#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_map>
#include <vector>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

// Counts the cables that one NIC or server has into each component.
using CablesByComponent = std::map<DeviceId, int>;

// Returns each device's connected component, as the id of its first device. Only cables between
// switches connect, so each server is a component of its own.
std::vector<DeviceId> find_components(const Inventory& inventory) {
  boost::disjoint_sets_with_storage<> sets{inventory.devices.size()};
  for (const Cable& cable : inventory.cables) {
    if (inventory.devices[cable.ends[0].device].is_server()) continue;
    sets.union_set(std::size_t{cable.ends[0].device}, std::size_t{cable.ends[1].device});
  }
  std::unordered_map<std::size_t, DeviceId> first_of;
  std::vector<DeviceId> components;
  components.reserve(inventory.devices.size());
  for (std::size_t id = 0; id < inventory.devices.size(); ++id) {
    components.push_back(first_of.try_emplace(sets.find_set(id), id).first->second);
  }
  return components;
}

// Returns the votes for each component's plane number. Each NIC votes for the component's position
// among those that it is cabled to.
std::map<DeviceId, Tally<int>> vote_by_nics(const Inventory& inventory,
                                            const std::vector<DeviceId>& components) {
  constexpr std::int64_t kWholeServer = -1;
  std::map<std::pair<DeviceId, std::int64_t>, CablesByComponent> cables_of;
  std::set<DeviceId> with_spines;
  for (const Cable& cable : inventory.cables) {
    const auto& [lower, upper] = cable.ends;
    if (!inventory.devices[lower.device].is_server()) {
      with_spines.insert(components[upper.device]);
      continue;
    }
    std::int64_t nic = kWholeServer;
    if (lower.adapter) nic = *lower.adapter;
    if (lower.nic) nic = *lower.nic;
    ++cables_of[{lower.device, nic}][components[upper.device]];
  }
  // Where the file does not group ports into NICs, planes show as equal shares of a server's
  // ports. A share of one port is a rail.
  const auto planes_spanned = [&](std::int64_t nic,
                                  const CablesByComponent& cables) -> std::size_t {
    const bool is_even = std::ranges::all_of(cables, [&](const auto& share) {
      return share.second > 1 && share.second == cables.begin()->second &&
             with_spines.contains(share.first);
    });
    return nic != kWholeServer || is_even ? cables.size() : 1;
  };
  Tally<std::size_t> usual;
  for (const auto& [owner, cables] : cables_of) usual.add(planes_spanned(owner.second, cables));

  std::map<DeviceId, Tally<int>> votes;
  for (const auto& [owner, cables] : cables_of) {
    if (usual.winner() == 1 || planes_spanned(owner.second, cables) != usual.winner()) continue;
    int position = 0;
    for (const auto& share : cables) votes[share.first].add(position++);
  }
  return votes;
}

}  // namespace

void recognise_planes(Inventory& inventory) {
  const std::vector<DeviceId> components = find_components(inventory);
  std::map<DeviceId, Tally<int>> votes;
  for (DeviceId id = 0; id < components.size(); ++id) {
    const DeviceRecord& record = inventory.devices[id];
    if (record.plane && !record.is_server()) votes[components[id]].add(*record.plane);
  }
  if (votes.empty()) votes = vote_by_nics(inventory, components);

  const auto plane_of = [&](DeviceId id) {
    return inventory.devices[id].plane.value_or(votes[components[id]].winner());
  };
  std::map<int, int> numbers;
  for (DeviceId id = 0; id < components.size(); ++id) {
    if (!inventory.devices[id].is_server()) numbers[plane_of(id)];
  }
  int next = 0;
  for (auto& entry : numbers) entry.second = next++;
  for (DeviceId id = 0; id < components.size(); ++id) {
    inventory.devices[id].plane = inventory.devices[id].is_server() ? 0 : numbers[plane_of(id)];
  }
}

}  // namespace fabricsim::topology::readers
