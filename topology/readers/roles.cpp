// Nothing in a plain cabling CSV marks a server, and by its cables alone a server on eight rail
// leaves looks like a spine. So names decide first, then port names, then neighbours.
#include <fmt/core.h>

#include <algorithm>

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

// The last noun decides, as in "leaf1-host3". "gpu" and its like also qualify switches.
Role role_by_name(std::string_view name) {
  Role role = Role::unknown;
  bool stores = false;
  for (const std::string& word : runs_of_letters(name)) {
    stores |= word == "storage";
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
  return role == Role::server && stores ? Role::storage : role;
}

Role role_by_port(std::string_view port) {
  const std::vector<std::string> words = runs_of_letters(port);
  if (words.empty()) return Role::unknown;
  if (is_among(words[0], "mlx hca nic ibp ibs enp ens eno gpu rail rdma")) return Role::server;
  return is_among(words[0], "ethernet swp") ? Role::network_switch : Role::unknown;
}

class RoleFinder {
 public:
  explicit RoleFinder(Survey& survey) : survey_{survey}, peers_(survey.boxes.size()) {}

  void run(const Place& file) {
    read_names();
    const bool names_cover_spines = any_cable_joins(Role::network_switch);
    // A switch with one neighbour would carry nothing.
    guess(Role::server, [&](BoxId id) {
      return !peers_[id].empty() &&
             std::ranges::count(peers_[id], peers_[id][0]) == std::ssize(peers_[id]) &&
             !is_server(peers_[id][0]) && peers_[peers_[id][0]].size() > peers_[id].size();
    });
    guess(Role::network_switch, [&](BoxId id) {
      return std::ranges::any_of(peers_[id], [&](BoxId peer) { return is_server(peer); });
    });
    if (names_cover_spines || std::ranges::none_of(survey_.boxes, &Box::is_server)) {
      guess(Role::server, [&](BoxId id) {
        return std::ranges::all_of(peers_[id], [&](BoxId peer) {
          return survey_.boxes[peer].role == Role::network_switch;
        });
      });
    }
    const auto unknown = std::ranges::count(survey_.boxes, Role::unknown, &Box::role);
    if (unknown > std::ranges::count_if(survey_.boxes, &Box::is_server)) {
      file.refuse(fmt::format(
          "cannot tell whether {} devices, such as {}, are servers or switches; add the columns "
          "StartRole and EndRole (server or switch), or the file that has the servers' cables",
          unknown, excerpt(std::ranges::find(survey_.boxes, Role::unknown, &Box::role)->name)));
    }
    guess(Role::network_switch, [](BoxId) { return true; });
  }

 private:
  [[nodiscard]] bool is_server(BoxId id) const { return survey_.boxes[id].is_server(); }
  [[nodiscard]] bool any_cable_joins(Role role) const {
    return std::ranges::any_of(survey_.cables, [&](const Cable& cable) {
      return survey_.boxes[cable.ends[0].box].role == role &&
             survey_.boxes[cable.ends[1].box].role == role;
    });
  }

  void read_names() {
    std::vector<Tally<Role>> by_ports(survey_.boxes.size());
    for (const Cable& cable : survey_.cables) {
      for (const std::size_t side : {0, 1}) {
        const Plug& end = cable.ends[side];
        if (end.box != cable.ends[1 - side].box) {
          peers_[end.box].push_back(cable.ends[1 - side].box);
        }
        if (survey_.boxes[end.box].role != Role::unknown) continue;
        by_ports[end.box].add(end.nic ? Role::server : role_by_port(end.port));
      }
    }
    for (BoxId id = 0; id < survey_.boxes.size(); ++id) {
      Box& box = survey_.boxes[id];
      if (box.role != Role::unknown) continue;
      box.role = role_by_name(box.name);
      if (box.role == Role::unknown) box.role = by_ports[id].winner();
      if (box.role != Role::unknown) note(box, "their own or their ports' names");
    }
  }

  // Decides all at once, so that the order of the rows does not matter.
  void guess(Role role, const auto& fits) {
    std::vector<BoxId> chosen;
    for (BoxId id = 0; id < survey_.boxes.size(); ++id) {
      if (survey_.boxes[id].role == Role::unknown && fits(id)) chosen.push_back(id);
    }
    for (const BoxId id : chosen) {
      survey_.boxes[id].role = role;
      note(survey_.boxes[id], "their cables (StartRole and EndRole would state it)");
    }
  }

  void note(const Box& box, std::string_view evidence) {
    std::string_view role = box.is_server() ? "servers" : "switches";
    if (box.role == Role::storage) role = "storage servers";
    survey_.notes.count(fmt::format("devices taken as {} by {}", role, evidence), box.name);
  }

  Survey& survey_;
  std::vector<std::vector<BoxId>> peers_;  // One for each cable.
};

}  // namespace

void recognise_roles(Survey& survey, const Place& file) { RoleFinder{survey}.run(file); }

}  // namespace fabricsim::topology::readers
