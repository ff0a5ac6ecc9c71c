// A NIC's position in its server follows from the order of the ports' names, never from the leaf
// it is cabled to: otherwise a swapped pair of cables could not be seen.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

using Adapter = std::vector<Plug*>;
// A server's adapters in the order of their names. Where ports are to be paired across planes,
// those in one plane.
using Bank = std::vector<Adapter>;

class NicFinder {
 public:
  explicit NicFinder(Survey& survey) : survey_{survey} {
    for (Cable& cable : survey.cables) {
      if (survey.boxes[cable.ends[0].box].is_server()) cables_.push_back(&cable);
      has_planes_ |= survey.boxes[cable.ends[1].box].plane > 0;
    }
    std::ranges::sort(cables_, [](const Cable* first, const Cable* second) {
      const Plug& left = first->ends[0];
      const Plug& right = second->ends[0];
      if (left.box != right.box) return left.box < right.box;
      return left.port == right.port ? first < second : naturally_before(left.port, right.port);
    });
  }

  void run() {
    check_ports();
    number_nics();
    if (!survey_.states_rails) find_rails();
  }

 private:
  void check_ports() const {
    std::set<std::string> ports;
    const Cable* first = nullptr;
    for (const Cable* cable : cables_) {
      const Plug& plug = cable->ends[0];
      const std::string& server = survey_.boxes[plug.box].name;
      if (first == nullptr || first->ends[0].box != plug.box) {
        first = cable;
        ports.clear();
      }
      if (!plug.port.empty() && !ports.insert(lower_case(plug.port)).second) {
        cable->place.refuse(fmt::format(
            "port {} of the server {} has two cables; remove one, or give each server its own name",
            excerpt(plug.port), excerpt(server)));
      }
      if (plug.nic.has_value() != first->ends[0].nic.has_value()) {
        cable->place.refuse(
            fmt::format("of this row and {}, only one gives a NIC for {}; give it "
                        "in all of a server's rows or in none",
                        first->place.text(), excerpt(server)));
      }
    }
  }

  std::map<std::pair<BoxId, int>, Bank> fill_banks() {
    std::map<std::pair<BoxId, int>, Bank> banks;
    std::unordered_map<std::uint32_t, std::size_t> place_of_adapter;
    for (Cable* cable : cables_) {
      Plug& plug = cable->ends[0];
      if (plug.nic) continue;
      const int plane = plug.adapter ? 0 : survey_.boxes[cable->ends[1].box].plane.value_or(0);
      if (plane > 0) {
        survey_.notes.add("a server's nth port in each plane is taken to belong to its nth NIC");
      }
      Bank& bank = banks[{plug.box, plane}];
      std::size_t place = bank.size();
      if (plug.adapter) place = place_of_adapter.try_emplace(*plug.adapter, place).first->second;
      if (place == bank.size()) bank.emplace_back();
      bank[place].push_back(&plug);
    }
    return banks;
  }

  void number_nics() {
    const std::map<std::pair<BoxId, int>, Bank> banks = fill_banks();
    Tally<std::size_t> sizes;
    for (const auto& [owner, bank] : banks) sizes.add(bank.size(), std::ssize(bank));
    for (const auto& [owner, bank] : banks) {
      if (bank.size() != sizes.winner()) continue;
      for (int i = 0; i < std::ssize(bank); ++i) position_of_name_[name_of(bank[i])].add(i);
    }
    for (const auto& [owner, bank] : banks) {
      // Names show which NIC a server lacks. One with half the NICs or fewer is of another kind.
      const bool is_usual = bank.size() == sizes.winner();
      const bool is_similar = !is_usual && 2 * bank.size() > sizes.winner();
      if (is_similar && number_by_names(bank, static_cast<int>(sizes.winner()))) continue;
      if (!is_usual) unlike_the_rest_.insert(owner.first);
      if (is_usual) note_odd_names(bank);
      for (int i = 0; i < std::ssize(bank); ++i) {
        for (Plug* plug : bank[i]) plug->nic = i;
      }
    }
  }

  static std::string name_of(const Adapter& adapter) { return lower_case(adapter.front()->port); }

  // A mistyped name sorts elsewhere, and so moves the NICs around it.
  void note_odd_names(const Bank& bank) {
    const auto is_unique = [&](const Adapter& adapter) {
      return position_of_name_[name_of(adapter)].total() == 1;
    };
    const auto odd = std::ranges::find_if(bank, is_unique);
    if (odd == bank.end() || std::ranges::all_of(bank, is_unique)) return;
    const Plug& plug = *odd->front();
    survey_.notes.count(
        "servers with a port name that no other has, whose NICs may be out of order",
        fmt::format("{} of {}", excerpt(plug.port), survey_.boxes[plug.box].name));
  }

  // Names that the usual servers lack come after theirs. Fails if two adapters claim one position.
  bool number_by_names(const Bank& bank, int usual) {
    std::set<int> taken;
    int extra = usual;
    for (const Adapter& adapter : bank) {
      const auto known = position_of_name_.find(name_of(adapter));
      const int position = known == position_of_name_.end() ? extra++ : known->second.winner();
      if (!taken.insert(position).second && !has_planes_) return false;
      for (Plug* plug : adapter) plug->nic = position;
    }
    return *taken.begin() < usual;
  }

  [[nodiscard]] bool has_a_say(const Plug& plug) const {
    return survey_.boxes[plug.box].role == Role::server && !unlike_the_rest_.contains(plug.box);
  }

  void find_rails() {
    std::map<BoxId, Tally<int>> positions_on;
    Tally<int> positions;
    for (const Cable* cable : cables_) {
      const auto& [plug, leaf] = cable->ends;
      if (!has_a_say(plug)) continue;
      positions_on[leaf.box].add(plug.nic.value_or(0));
      positions.add(plug.nic.value_or(0));
    }
    // A rail leaf gathers one position, or a few, from several servers. A ToR has them all.
    std::set<BoxId> rail_leaves;
    const int rails = positions.common_choices();
    for (const auto& [leaf, tally] : positions_on) {
      if (tally.winning_votes() > 1 && 2 * tally.common_choices() <= rails) {
        rail_leaves.insert(leaf);
      }
    }
    const auto on_rails = std::ranges::count_if(cables_, [&](const Cable* cable) {
      const auto& [plug, leaf] = cable->ends;
      return has_a_say(plug) && rail_leaves.contains(leaf.box) &&
             positions_on[leaf.box].is_common(plug.nic.value_or(0));
    });
    if (on_rails == 0 || 4 * on_rails < 3 * positions.total()) return;

    survey_.notes.add(fmt::format("the wiring is taken as rail-optimised, with {} rails", rails));
    for (Cable* cable : cables_) {
      auto& [plug, leaf] = cable->ends;
      if (has_a_say(plug)) {
        if (positions.is_common(plug.nic.value_or(0))) plug.rail = plug.nic.value_or(0);
      } else if (survey_.boxes[plug.box].role == Role::server && rail_leaves.contains(leaf.box)) {
        plug.rail = positions_on[leaf.box].winner();
      }
    }
  }

  Survey& survey_;
  std::vector<Cable*> cables_;  // Those of servers, by server and port.
  bool has_planes_ = false;
  std::unordered_map<std::string, Tally<int>> position_of_name_;
  std::set<BoxId> unlike_the_rest_;
};

}  // namespace

void recognise_nics(Survey& survey) { NicFinder{survey}.run(); }

}  // namespace fabricsim::topology::readers
