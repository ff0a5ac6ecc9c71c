#include "topology/readers/slurm_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "topology/readers/host_list.h"

namespace fabricsim::topology::readers {
namespace {

using SlurmKeys = std::map<std::string, std::string, std::less<>>;

// Splits "SwitchName=s0 Nodes=n[1-4]" into keys in lower case, and their values.
SlurmKeys slurm_keys_in(std::string_view line, const FileLocation& place) {
  SlurmKeys keys;
  while (!line.empty()) {
    const bool has_value = contains(line, "=");
    const std::string_view written = trimmed(take_until(line, '='));
    const std::string key = lower_case(written);
    if (!has_value || !is_among(key,
                                "switchname switches nodes linkspeed level blockname blocksizes "
                                "blocksize blockindex aggregatedblock")) {
      place.refuse(
          fmt::format("{} is no key with a value; valid keys: SwitchName, Switches, Nodes, "
                      "LinkSpeed, BlockName, BlockSizes",
                      excerpt(written)));
    }
    line = trimmed(line);
    std::string value{line.substr(0, line.find_first_of(" \t"))};
    if (contains(value, "=")) value.clear();  // It is the next key.
    line = trimmed(line.substr(value.size()));
    std::erase(value, '"');
    if (!keys.try_emplace(key, value == "(null)" ? "" : value).second) {
      place.refuse(fmt::format("{} comes twice", excerpt(written)));
    }
  }
  return keys;
}

class SlurmTreeReader {
 public:
  explicit SlurmTreeReader(Notes& notes) : notes_{notes} {}

  std::vector<SlurmSwitch> read(const TextFile& file) && {
    for (Lines lines{file}; lines.next();) {
      const FileLocation place = lines.place();
      std::string line;
      for (bool goes_on = true; goes_on;) {
        line += trimmed(lines.text().substr(0, lines.text().find('#')));
        goes_on = line.ends_with('\\');
        if (goes_on) line.pop_back();
        goes_on = goes_on && lines.next();
      }
      if (!contains(line, "=") &&
          (switches_.empty() || line.ends_with('$') || contains(line, "@")) &&
          !lower_case(line).starts_with("include")) {
        notes_.count("titles and prompts, passed over", place.text());
      } else {
        read_line(slurm_keys_in(line, place), place);
      }
    }
    if (switches_.empty()) file.whole().refuse("has no line with SwitchName= or BlockName=");
    link_children();
    find_tiers();
    join_blocks();
    return std::move(switches_);
  }

 private:
  std::vector<std::string> names_in(std::string_view list, const FileLocation& place) {
    std::vector<std::string> names = expand_host_list(list, names_left_, place);
    names_left_ -= names.size();
    std::ranges::sort(names);
    names.erase(std::ranges::unique(names).begin(), names.end());
    return names;
  }

  void read_line(SlurmKeys keys, const FileLocation& place) {
    // These say how Slurm packs jobs into blocks, which is no wiring.
    if (keys.contains("aggregatedblock") || (keys.size() == 1 && keys.contains("blocksizes"))) {
      return;
    }
    const bool is_block = keys.contains("blockname");
    const std::string name = keys[is_block ? "blockname" : "switchname"];
    if (name.empty()) {
      place.refuse("a line needs a name, as in SwitchName=leaf1 or BlockName=rack1");
    }
    if (!switches_.empty() && switches_.front().is_block != is_block) {
      place.refuse("a file has either switches or blocks, and not both");
    }
    const auto [entry, is_new] = position_of_.try_emplace(name, switches_.size());
    if (!is_new) {
      place.refuse(fmt::format("{} is already defined on line {}", excerpt(name),
                               switches_[entry->second].place.line));
    }
    check_limit(std::ssize(switches_) + 1, sim::kMaxSwitches, "switches", place);
    if (keys.contains("linkspeed")) {
      notes_.add("LinkSpeed has no unit, and is not used, as in Slurm");
    }
    children_.push_back(names_in(keys["switches"], place));
    switches_.push_back({.name = name, .place = place, .is_block = is_block});
    // Beside a switch's Level, scontrol prints all nodes below it.
    if (children_.back().empty()) {
      if (keys.contains("level") && keys["level"] != "0") {
        place.refuse("a switch above level 0 needs its Switches");
      }
      switches_.back().nodes = names_in(keys["nodes"], place);
    } else if (is_block || (!keys["nodes"].empty() && !keys.contains("level"))) {
      place.refuse("a switch has either Nodes or Switches, and a block has Nodes");
    }
  }

  void link_children() {
    for (std::size_t parent = 0; parent < switches_.size(); ++parent) {
      for (const std::string& child : children_[parent]) {
        if (!position_of_.contains(child)) {
          switches_[parent].place.refuse(
              fmt::format("no line defines the switch {}", excerpt(child)));
        }
        switches_[position_of_[child]].parents.push_back(parent);
      }
    }
  }

  void find_tiers() {
    std::vector<std::size_t> waiting_children;
    std::vector<std::size_t> done;
    for (const std::vector<std::string>& children : children_) {
      if (children.empty()) done.push_back(waiting_children.size());
      waiting_children.push_back(children.size());
    }
    for (std::size_t next = 0; next < done.size(); ++next) {
      const SlurmSwitch& child = switches_[done[next]];
      for (const std::size_t parent : child.parents) {
        switches_[parent].tier = std::max(switches_[parent].tier, child.tier + 1);
        if (--waiting_children[parent] == 0) done.push_back(parent);
      }
    }
    if (done.size() == switches_.size()) return;
    const SlurmSwitch& stuck =
        switches_[std::ranges::max_element(waiting_children) - waiting_children.begin()];
    stuck.place.refuse(fmt::format("the switches below {} lead in a circle", excerpt(stuck.name)));
  }

  void join_blocks() {
    if (!switches_.front().is_block) return;
    notes_.add(
        "each block is taken as one scale-up domain on a leaf of its own, under one spine, since "
        "blocks give no wiring");
    if (switches_.size() == 1) return;
    for (SlurmSwitch& block : switches_) block.parents = {switches_.size()};
    std::string name = "spine";
    while (position_of_.contains(name)) name += '_';
    switches_.push_back({.name = name, .place = switches_.back().place, .tier = kSpineTier});
  }

  Notes& notes_;
  std::vector<SlurmSwitch> switches_;
  std::vector<std::vector<std::string>> children_;  // By switch.
  std::map<std::string, std::size_t> position_of_;
  std::size_t names_left_ = kMaxNicLinks;
};

}  // namespace

std::vector<SlurmSwitch> read_slurm_tree(const TextFile& file, Notes& notes) {
  return SlurmTreeReader{notes}.read(file);
}

}  // namespace fabricsim::topology::readers
