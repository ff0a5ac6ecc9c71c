// Nothing in a plain cabling CSV marks a server, and by its cables alone a server on eight rail
// leaves looks like a spine. So names decide first, then port names, then neighbours.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "topology/readers/recognition.h"
#include "topology/tally.h"

namespace fabricsim::topology::readers {
namespace {

std::vector<std::string> runs_of_letters(std::string_view name) {
  std::string text = lower_case(name);
  std::ranges::replace_if(text, [](char letter) { return !is_letter(letter); }, ' ');
  const std::vector<std::string_view> words = split_words(text);
  return {words.begin(), words.end()};
}

// Guesses a role from a name. The last noun decides, so "leaf1-host3" is a server. A word such as
// "gpu" counts only if no earlier word decides, because it also occurs in the names of switches.
Role role_by_name(std::string_view name) {
  Role role = Role::unknown;
  bool is_storage = false;
  for (const std::string& word : runs_of_letters(name)) {
    is_storage |= word == "storage";
    const bool names_switch = contains(word, "leaf") || contains(word, "spine") ||
                              contains(word, "switch") ||
                              is_among(word, "sw ibsw tor agg core asw psw dsw");
    const bool names_server = word.ends_with("server") || word.ends_with("host") ||
                              word.ends_with("node") || is_among(word, "srv serv");
    const bool hints_at_server = is_among(word, "gpu dgx hgx compute storage tray worker cn ufm");
    if (names_switch) {
      role = Role::network_switch;
    } else if (names_server || (hints_at_server && role == Role::unknown)) {
      role = Role::server;
    }
  }
  return role == Role::server && is_storage ? Role::storage : role;
}

Role role_by_port(std::string_view port) {
  const std::vector<std::string> words = runs_of_letters(port);
  // The host's name may come first, as in "AB101 ibp11s0f0".
  for (const std::string& word : words) {
    if (is_among(word, "mlx hca ibp ibs enp ens eno rdma")) return Role::server;
  }
  if (words.empty()) return Role::unknown;
  if (is_among(words[0], "nic gpu rail")) return Role::server;
  return is_among(words[0], "ethernet swp") ? Role::network_switch : Role::unknown;
}

class RoleFinder {
 public:
  explicit RoleFinder(Inventory& inventory)
      : inventory_{inventory}, peers_(inventory.devices.size()) {}

  void run(const FileLocation& file) {
    read_names();
    const bool names_cover_spines = any_cable_joins(Role::network_switch);
    // A device with only one neighbour is a server, because a switch there would carry nothing.
    guess(Role::server, [&](DeviceId id) {
      return has_one_peer(id) && !is_server(peers_[id][0]) &&
             peers_[peers_[id][0]].size() > peers_[id].size();
    });
    guess_lone_hosts();
    guess(Role::network_switch, [&](DeviceId id) {
      return std::ranges::any_of(peers_[id], [&](DeviceId peer) { return is_server(peer); });
    });
    if (names_cover_spines || std::ranges::none_of(inventory_.devices, &DeviceRecord::is_server)) {
      guess(Role::server, [&](DeviceId id) {
        return std::ranges::all_of(peers_[id], [&](DeviceId peer) {
          return inventory_.devices[peer].role == Role::network_switch;
        });
      });
    }
    const auto unknown = std::ranges::count(inventory_.devices, Role::unknown, &DeviceRecord::role);
    if (unknown > std::ranges::count_if(inventory_.devices, &DeviceRecord::is_server)) {
      file.refuse(fmt::format(
          "cannot tell whether {} devices, such as {}, are servers or switches; add the columns "
          "StartRole and EndRole (server or switch), or the file that has the servers' cables",
          unknown,
          excerpt(
              std::ranges::find(inventory_.devices, Role::unknown, &DeviceRecord::role)->name)));
    }
    guess(Role::network_switch, [](DeviceId) { return true; });
  }

 private:
  [[nodiscard]] bool is_server(DeviceId id) const { return inventory_.devices[id].is_server(); }
  [[nodiscard]] bool has_one_peer(DeviceId id) const {
    return !peers_[id].empty() &&
           std::ranges::count(peers_[id], peers_[id][0]) == std::ssize(peers_[id]);
  }
  [[nodiscard]] bool any_cable_joins(Role role) const {
    return std::ranges::any_of(inventory_.cables, [&](const Cable& cable) {
      return inventory_.devices[cable.ends[0].device].role == role &&
             inventory_.devices[cable.ends[1].device].role == role;
    });
  }

  void read_names() {
    std::vector<Tally<Role>> by_ports(inventory_.devices.size());
    for (const Cable& cable : inventory_.cables) {
      for (const std::size_t side : {0, 1}) {
        const CableEnd& end = cable.ends[side];
        if (end.device != cable.ends[1 - side].device) {
          peers_[end.device].push_back(cable.ends[1 - side].device);
        }
        if (inventory_.devices[end.device].role != Role::unknown) continue;
        by_ports[end.device].add(end.nic ? Role::server : role_by_port(end.port));
      }
    }
    for (DeviceId id = 0; id < inventory_.devices.size(); ++id) {
      DeviceRecord& record = inventory_.devices[id];
      if (record.role != Role::unknown) continue;
      record.role = role_by_name(record.name);
      if (record.role == Role::unknown) record.role = by_ports[id].winner();
      if (record.role != Role::unknown) note(record, "their own or their ports' names");
    }
  }

  // Gives `role` to each device of unknown role that `fits`. All are tested before any is changed,
  // so that the order of the rows does not matter.
  void guess(Role role, const auto& fits) {
    std::vector<DeviceId> chosen;
    for (DeviceId id = 0; id < inventory_.devices.size(); ++id) {
      if (inventory_.devices[id].role == Role::unknown && fits(id)) chosen.push_back(id);
    }
    for (const DeviceId id : chosen) {
      inventory_.devices[id].role = role;
      note(inventory_.devices[id], "their cables (StartRole and EndRole would state it)");
    }
  }

  // A host that is alone on a leaf without uplinks looks just like that leaf. Of the two, it is the
  // one whose name has the letters of more servers' names, or else that stands in the servers'
  // column.
  void guess_lone_hosts() {
    std::map<std::vector<std::string>, int> servers_named;
    for (const DeviceRecord& record : inventory_.devices) {
      if (record.is_server()) ++servers_named[runs_of_letters(record.name)];
    }
    std::array<int, 2> servers_in_column{};
    std::vector<std::size_t> column_of(inventory_.devices.size());
    for (const Cable& cable : inventory_.cables) {
      for (const std::size_t side : {0, 1}) {
        column_of[cable.ends[side].device] = side;
        if (is_server(cable.ends[side].device)) ++servers_in_column[side];
      }
    }
    const auto likeness = [&](DeviceId id) {
      const int namesakes = servers_named[runs_of_letters(inventory_.devices[id].name)];
      return std::tuple{inventory_.devices[id].role != Role::network_switch, namesakes,
                        servers_in_column[column_of[id]]};
    };
    guess(Role::server, [&](DeviceId id) {
      return has_one_peer(id) && has_one_peer(peers_[id][0]) && !is_server(peers_[id][0]) &&
             likeness(id) > likeness(peers_[id][0]);
    });
  }

  void note(const DeviceRecord& record, std::string_view evidence) {
    std::string_view role = record.is_server() ? "servers" : "switches";
    if (record.role == Role::storage) role = "storage servers";
    inventory_.notes.count(fmt::format("devices taken as {} by {}", role, evidence), record.name);
  }

  Inventory& inventory_;
  std::vector<std::vector<DeviceId>> peers_;  // By DeviceId: the far end of each cable.
};

}  // namespace

void recognise_roles(Inventory& inventory, const FileLocation& file) {
  RoleFinder{inventory}.run(file);
}

}  // namespace fabricsim::topology::readers
