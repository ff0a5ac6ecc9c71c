// Groups each server's ports into NICs, and finds the rails. A NIC's position in its server follows
// from the order of the ports' names, never from the leaf that it is cabled to. Otherwise a swapped
// pair of cables could not be detected.
#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

using Adapter = std::vector<CableEnd*>;
// A server's adapters, in the order of their names. If the file does not say which ports share an
// adapter, there is one list for each plane.
using AdapterList = std::vector<Adapter>;

class NicFinder {
 public:
  explicit NicFinder(Inventory& inventory) : inventory_{inventory} {
    for (Cable& cable : inventory.cables) {
      if (inventory.devices[cable.ends[0].device].is_server()) cables_.push_back(&cable);
      has_planes_ |= inventory.devices[cable.ends[1].device].plane > 0;
    }
    std::ranges::sort(cables_, [](const Cable* first, const Cable* second) {
      const CableEnd& left = first->ends[0];
      const CableEnd& right = second->ends[0];
      if (left.device != right.device) return left.device < right.device;
      return left.port == right.port ? first < second : naturally_before(left.port, right.port);
    });
  }

  void run() {
    check_ports();
    number_nics();
    if (!inventory_.has_rail_column) find_rails();
  }

 private:
  void check_ports() const {
    std::set<std::string> ports;
    const Cable* first = nullptr;
    for (const Cable* cable : cables_) {
      const CableEnd& end = cable->ends[0];
      const std::string& server = inventory_.devices[end.device].name;
      if (first == nullptr || first->ends[0].device != end.device) {
        first = cable;
        ports.clear();
      }
      if (!end.port.empty() && !ports.insert(lower_case(end.port)).second) {
        cable->place.refuse(fmt::format(
            "port {} of the server {} has two cables; remove one, or give each server its own name",
            excerpt(end.port), excerpt(server)));
      }
      if (end.nic.has_value() != first->ends[0].nic.has_value()) {
        cable->place.refuse(
            fmt::format("of this row and {}, only one gives a NIC for {}; give it "
                        "in all of a server's rows or in none",
                        first->place.text(), excerpt(server)));
      }
    }
  }

  std::map<std::pair<DeviceId, int>, AdapterList> list_adapters() {
    std::map<std::pair<DeviceId, int>, AdapterList> lists;
    std::unordered_map<std::uint32_t, std::size_t> index_of_adapter;
    for (Cable* cable : cables_) {
      CableEnd& end = cable->ends[0];
      if (end.nic) continue;
      const int plane =
          end.adapter ? 0 : inventory_.devices[cable->ends[1].device].plane.value_or(0);
      if (plane > 0) {
        inventory_.notes.add("a server's nth port in each plane is taken to belong to its nth NIC");
      }
      AdapterList& adapters = lists[{end.device, plane}];
      std::size_t index = adapters.size();
      if (end.adapter) index = index_of_adapter.try_emplace(*end.adapter, index).first->second;
      if (index == adapters.size()) adapters.emplace_back();
      adapters[index].push_back(&end);
    }
    return lists;
  }

  void number_nics() {
    const std::map<std::pair<DeviceId, int>, AdapterList> lists = list_adapters();
    Tally<std::size_t> sizes;
    for (const auto& [owner, adapters] : lists) sizes.add(adapters.size(), std::ssize(adapters));
    for (const auto& [owner, adapters] : lists) {
      if (adapters.size() != sizes.winner()) continue;
      for (int i = 0; i < std::ssize(adapters); ++i) position_of_name_[name_of(adapters[i])].add(i);
    }
    for (const auto& [owner, adapters] : lists) {
      // In a server with an unusual number of NICs, the names show which are missing or extra. A
      // server with half the usual NICs or fewer is taken to be of another kind.
      const bool is_usual = adapters.size() == sizes.winner();
      const bool is_similar = !is_usual && 2 * adapters.size() > sizes.winner();
      if (is_similar && number_by_names(adapters, static_cast<int>(sizes.winner()))) continue;
      if (!is_usual) atypical_servers_.insert(owner.first);
      if (is_usual) note_odd_names(adapters);
      for (int i = 0; i < std::ssize(adapters); ++i) {
        for (CableEnd* end : adapters[i]) end->nic = i;
      }
    }
  }

  static std::string name_of(const Adapter& adapter) { return lower_case(adapter.front()->port); }

  // Notes a port name that no other server has. It may be mistyped, and then sorts elsewhere and
  // shifts the NICs around it.
  void note_odd_names(const AdapterList& adapters) {
    const auto is_unique = [&](const Adapter& adapter) {
      return position_of_name_[name_of(adapter)].total() == 1;
    };
    const auto odd = std::ranges::find_if(adapters, is_unique);
    if (odd == adapters.end() || std::ranges::all_of(adapters, is_unique)) return;
    const CableEnd& end = *odd->front();
    inventory_.notes.count(
        "servers with a port name that no other has, whose NICs may be out of order",
        fmt::format("{} of {}", excerpt(end.port), inventory_.devices[end.device].name));
  }

  // Gives each adapter the position that its name has in the usual servers, and puts unknown names
  // last. Returns false if no name is known or, with one plane, two adapters claim a position.
  bool number_by_names(const AdapterList& adapters, int usual) {
    std::set<int> taken;
    int extra = usual;
    for (const Adapter& adapter : adapters) {
      const auto known = position_of_name_.find(name_of(adapter));
      const int position = known == position_of_name_.end() ? extra++ : known->second.winner();
      if (!taken.insert(position).second && !has_planes_) return false;
      for (CableEnd* end : adapter) end->nic = position;
    }
    return *taken.begin() < usual;
  }

  [[nodiscard]] bool votes_on_rails(const CableEnd& end) const {
    return inventory_.devices[end.device].role == Role::server &&
           !atypical_servers_.contains(end.device);
  }

  void find_rails() {
    std::map<DeviceId, Tally<int>> positions_on;
    Tally<int> positions;
    for (const Cable* cable : cables_) {
      const auto& [end, leaf] = cable->ends;
      if (!votes_on_rails(end)) continue;
      positions_on[leaf.device].add(end.nic.value_or(0));
      positions.add(end.nic.value_or(0));
    }
    // A rail leaf gathers one position, or a few, from several servers. A ToR has them all.
    std::set<DeviceId> rail_leaves;
    const int rails = positions.common_choices();
    for (const auto& [leaf, tally] : positions_on) {
      if (tally.winning_votes() > 1 && 2 * tally.common_choices() <= rails) {
        rail_leaves.insert(leaf);
      }
    }
    const auto on_rails = std::ranges::count_if(cables_, [&](const Cable* cable) {
      const auto& [end, leaf] = cable->ends;
      return votes_on_rails(end) && rail_leaves.contains(leaf.device) &&
             positions_on[leaf.device].is_common(end.nic.value_or(0));
    });
    if (on_rails == 0 || 4 * on_rails < 3 * positions.total()) return;

    inventory_.notes.add(
        fmt::format("the wiring is taken as rail-optimised, with {} rails", rails));
    for (Cable* cable : cables_) {
      auto& [end, leaf] = cable->ends;
      if (votes_on_rails(end)) {
        if (positions.is_common(end.nic.value_or(0))) end.rail = end.nic.value_or(0);
      } else if (inventory_.devices[end.device].role == Role::server &&
                 rail_leaves.contains(leaf.device)) {
        end.rail = positions_on[leaf.device].winner();
      }
    }
  }

  Inventory& inventory_;
  std::vector<Cable*> cables_;  // The servers' cables, sorted by server and port.
  bool has_planes_ = false;
  std::unordered_map<std::string, Tally<int>> position_of_name_;
  std::set<DeviceId> atypical_servers_;
};

}  // namespace

void recognise_nics(Inventory& inventory) { NicFinder{inventory}.run(); }

}  // namespace fabricsim::topology::readers
