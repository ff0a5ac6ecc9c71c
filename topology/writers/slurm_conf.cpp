#include "topology/writers/slurm_conf.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace fabricsim::topology {
namespace {

// Returns unique node names made of letters, digits, '-', '.' and '_'. Other characters have
// meanings in Slurm's files, which cannot quote them.
std::vector<std::string> safe_names(const Fabric& fabric) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (NodeId id = 0; id < fabric.node_count(); ++id) {
    std::string name = fabric.node(id).name;
    std::ranges::replace_if(
        name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
    while (!taken.insert(name).second) name += "_" + std::to_string(id);
    names.push_back(name);
  }
  return names;
}

}  // namespace

void write_slurm_conf(const Fabric& fabric, std::ostream& out) {
  const std::vector<std::string> names = safe_names(fabric);

  std::map<NodeId, NodeId> listed_as;
  for (NodeId server = 0; server < fabric.network.server_count; ++server) {
    if (!fabric.devices[server].is_storage) listed_as[server] = server;
  }
  std::map<std::set<NodeId>, NodeId> by_children;
  out << "# For TopologyPlugin=topology/tree. Switches with the same children are listed once.\n";
  for (const NodeId id : fabric.bottom_up()) {
    // A line has either nodes or switches, so only the tier just below counts.
    std::set<NodeId> children;
    for (const sim::Link& link : fabric.node(id).ports) {
      if (fabric.tier(link.peer) == fabric.tier(id) - 1 && listed_as.contains(link.peer)) {
        children.insert(listed_as[link.peer]);
      }
    }
    if (children.empty()) continue;
    const auto [first, is_new] = by_children.try_emplace(children, id);
    listed_as[id] = first->second;
    if (!is_new) continue;
    out << "SwitchName=" << names[id] << (fabric.tier(id) == kLeafTier ? " Nodes=" : " Switches=");
    for (const NodeId child : children) {
      out << names[child] << (child == *children.rbegin() ? '\n' : ',');
    }
  }
}

}  // namespace fabricsim::topology
