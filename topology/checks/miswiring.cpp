#include "topology/checks/miswiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <tuple>

#include "sim/base/format.h"
#include "topology/tally.h"

namespace fabricsim::topology {
namespace {

using Kind = Miswiring::Kind;

// The switches that a node's upward cables lead to.
using UplinkPeers = std::vector<NodeId>;

// Returns, for each node, the uplink peers that it should have: those of most of the nodes under
// the same switches. The entry is null if the node has them already, or there is no clear majority.
// Nodes that are wired alike are represented by the first of them, their exemplar.
std::vector<const UplinkPeers*> expected_uplink_peers(
    const std::vector<UplinkPeers>& uplink_peers) {
  std::map<UplinkPeers, NodeId> first_with;
  Tally<NodeId> nodes_wired_like;
  std::vector<NodeId> exemplar_of;
  std::vector<Tally<NodeId>> exemplars_under(uplink_peers.size());
  for (NodeId id = 0; id < uplink_peers.size(); ++id) {
    exemplar_of.push_back(first_with.try_emplace(uplink_peers[id], id).first->second);
    nodes_wired_like.add(exemplar_of[id]);
    for (const NodeId upper : std::set(uplink_peers[id].begin(), uplink_peers[id].end())) {
      exemplars_under[upper].add(exemplar_of[id]);
    }
  }
  std::vector<const UplinkPeers*> result(uplink_peers.size());
  for (NodeId id = 0; id < uplink_peers.size(); ++id) {
    Tally<NodeId> exemplars;
    for (const NodeId upper : uplink_peers[id]) {
      const Tally<NodeId>& under = exemplars_under[upper];
      if (2 * under.winning_votes() >= under.total()) exemplars.add(under.winner());
    }
    if (2 * exemplars.winning_votes() > std::ssize(uplink_peers[id]) &&
        nodes_wired_like.votes_for(exemplars.winner()) >
            nodes_wired_like.votes_for(exemplar_of[id])) {
      result[id] = &uplink_peers[exemplars.winner()];
    }
  }
  return result;
}

class MiswiringFinder {
 public:
  MiswiringFinder(const Fabric& fabric, const RouteMap& routes)
      : fabric_{fabric},
        nics_{fabric.network.nics},
        routes_{routes},
        uplink_peers_(fabric.node_count()),
        rails_on_(fabric.node_count()),
        nics_on_(fabric.node_count()) {
    for (NodeId id = 0; id < fabric.node_count(); ++id) {
      for (const sim::Link& link : fabric.node(id).ports) {
        if (fabric.tier(link.peer) > fabric.tier(id)) uplink_peers_[id].push_back(link.peer);
      }
      if (fabric.network.is_server(id)) continue;
      std::ranges::sort(uplink_peers_[id]);
      uplinks_in_tier_[fabric.tier(id)].add(uplink_peers_[id].size());
    }
    expected_peers_ = expected_uplink_peers(uplink_peers_);
    for (NicId nic = 0; nic < nics_.size(); ++nic) {
      for (const sim::Link& link : fabric.links_of(nic)) {
        nics_on_[link.peer].push_back(nic);
        if (has_rail(nic)) rails_on_[link.peer].add(fabric.rail_of[nic]);
      }
    }
  }

  std::vector<Miswiring> run() {
    check_rails();
    check_leaf_groups();
    check_tors();
    for (auto& [nic, detail] : misplaced_) {
      report(Kind::wrong_rail, fabric_.describe(nic), std::move(detail));
    }
    for (NodeId id = fabric_.network.server_count; id < fabric_.node_count(); ++id) {
      check_uplinks(id);
    }
    check_rates();
    check_nic_cables();
    check_nic_counts();
    check_routes();
    return std::move(found_);
  }

 private:
  [[nodiscard]] const std::string& name(NodeId id) const { return fabric_.node(id).name; }
  [[nodiscard]] bool has_rail(NicId nic) const { return fabric_.rail_of[nic] != Fabric::kNoRail; }
  [[nodiscard]] int rail_of_leaf(NodeId leaf) const {
    return rails_on_[leaf].empty() ? Fabric::kNoRail : rails_on_[leaf].winner();
  }
  void report(Kind kind, std::string where, std::string detail) {
    found_.push_back({.kind = kind, .where = std::move(where), .detail = std::move(detail)});
  }

  // Finds NICs on a leaf of another rail. A leaf may serve several rails by design, but then most
  // leaves do.
  void check_rails() {
    Tally<int> rails_per_leaf;
    for (const Tally<int>& rails : rails_on_) {
      rails_per_leaf.add(rails.common_choices(), rails.total());
    }
    for (NodeId leaf = 0; leaf < fabric_.node_count(); ++leaf) {
      const Tally<int>& rails = rails_on_[leaf];
      const bool is_undecided =
          !rails.has_majority() && rails.common_choices() > rails_per_leaf.winner();
      for (const NicId nic : nics_on_[leaf]) {
        const int rail = fabric_.rail_of[nic];
        if (!has_rail(nic)) continue;
        const bool is_outvoted = rails_per_leaf.winner() == 1 && rails.has_majority()
                                     ? rail != rails.winner()
                                     : !rails.is_common(rail);
        if (!is_outvoted && !is_undecided) continue;
        misplaced_.try_emplace(
            nic, fmt::format("belongs to rail {}, but is cabled to {}, {}", rail, name(leaf),
                             is_outvoted ? fmt::format("a leaf of rail {}", rails.winner())
                                         : "where no rail has the majority"));
      }
    }
  }

  // Finds NICs that are on the right rail, but on the leaf of another group of servers.
  void check_leaf_groups() {
    std::vector<std::size_t> differences(fabric_.network.server_count);
    for (NodeId server = 0; server < differences.size(); ++server) {
      const UplinkPeers& own = uplink_peers_[server];
      if (expected_peers_[server] == nullptr || expected_peers_[server]->size() != own.size()) {
        continue;
      }
      for (std::size_t port = 0; port < own.size(); ++port) {
        differences[server] += own[port] != (*expected_peers_[server])[port] ? 1 : 0;
      }
    }
    for (NicId nic = 0; nic < nics_.size(); ++nic) {
      const auto [server, first_port, port_count] = nics_[nic];
      const UplinkPeers& own = uplink_peers_[server];
      if (!has_rail(nic) || differences[server] == 0 || 2 * differences[server] >= own.size()) {
        continue;
      }
      for (int port = first_port; port < first_port + port_count; ++port) {
        const NodeId expected = (*expected_peers_[server])[port];
        if (own[port] == expected) continue;
        misplaced_.try_emplace(nic, fmt::format("is cabled to {}, but the servers that share its "
                                                "other leaves have this NIC on {}",
                                                name(own[port]), name(expected)));
      }
    }
  }

  // Finds misplaced NICs in a ToR wiring, where a leaf holds one run of consecutive NICs and a
  // server may straddle two leaves. A NIC is misplaced if it is apart both from its leaf's run and
  // from most NICs of its server.
  void check_tors() {
    std::map<std::pair<NodeId, int>, Tally<NodeId>> leaves_of;  // By server and plane.
    std::int64_t links = 0;
    for (NicId nic = 0; nic < nics_.size(); ++nic) {
      if (has_rail(nic)) continue;
      for (const sim::Link& link : fabric_.links_of(nic)) {
        leaves_of[{nics_[nic].server, fabric_.devices[link.peer].plane}].add(link.peer);
        ++links;
      }
    }
    std::map<NicId, std::string> misplaced;
    for (NodeId leaf = 0; leaf < fabric_.node_count(); ++leaf) {
      const std::vector<NicId>& on_leaf = nics_on_[leaf];
      Tally<std::int64_t> runs;  // Within a run, a NIC's number minus its index is constant.
      for (std::int64_t at = 0; at < std::ssize(on_leaf); ++at) runs.add(on_leaf[at] - at);
      for (std::int64_t at = 0; at < std::ssize(on_leaf); ++at) {
        const NicId nic = on_leaf[at];
        if (has_rail(nic) || runs.votes_for(nic - at) == runs.winning_votes()) continue;
        const Tally<NodeId>& leaves = leaves_of[{nics_[nic].server, fabric_.devices[leaf].plane}];
        if (!leaves.has_majority() || leaves.winner() == leaf) continue;
        misplaced.try_emplace(
            nic, fmt::format("is cabled to {}, but most NICs of its server are on {}", name(leaf),
                             name(leaves.winner())));
      }
    }
    // If more than a quarter of the links look misplaced, the wiring is taken to be intended.
    if (4 * std::ssize(misplaced) <= links) misplaced_.merge(misplaced);
  }

  void check_uplinks(NodeId id) {
    const UplinkPeers& own = uplink_peers_[id];
    const std::size_t usual = uplinks_in_tier_[fabric_.tier(id)].winner();
    UplinkPeers lacking;
    if (expected_peers_[id] != nullptr) {
      std::ranges::set_difference(*expected_peers_[id], own, std::back_inserter(lacking));
    }
    if (own.size() >= usual && lacking.empty()) return;
    std::string detail =
        own.size() < usual
            ? fmt::format("has {} uplinks, where most of its tier have {}", own.size(), usual)
            : fmt::format("has {} uplinks, but not where its neighbours have them", own.size());
    if (!lacking.empty()) {
      detail += fmt::format("; it lacks {} to {}", std::ranges::count(lacking, lacking[0]),
                            name(lacking[0]));
      if (lacking.back() != lacking[0]) detail += ", and more to other switches";
    }
    report(Kind::missing_uplinks, name(id), std::move(detail));
  }

  void check_rates() {
    std::map<std::tuple<int, int, bool>, Tally<Rate>> rates;
    const auto for_each_cable = [&](const auto& visit) {
      for (NodeId id = 0; id < fabric_.node_count(); ++id) {
        for (const sim::Link& link : fabric_.node(id).ports) {
          if (!is_above(fabric_, link.peer, id)) continue;
          visit(id, link,
                rates[{fabric_.tier(id), fabric_.tier(link.peer), fabric_.devices[id].is_storage}]);
        }
      }
    };
    for_each_cable([](NodeId, const sim::Link& link, Tally<Rate>& usual) { usual.add(link.rate); });
    for_each_cable([&](NodeId id, const sim::Link& link, const Tally<Rate>& usual) {
      if (link.rate >= usual.winner()) return;
      const PortId port = fabric_.node(link.peer).ports[link.peer_port].peer_port;
      report(Kind::slow_link,
             fmt::format("{} port {} to {} port {}", name(id), fabric_.port_label(id, port),
                         name(link.peer), fabric_.port_label(link.peer, link.peer_port)),
             fmt::format("runs at {}, where most such links run at {}", readable(link.rate),
                         readable(usual.winner())));
    });
  }

  void check_nic_cables() {
    std::vector<std::pair<std::size_t, std::size_t>>
        planes_and_cables;  // Planes and cables, by NicId.
    std::array<Tally<std::pair<std::size_t, std::size_t>>, 2> usual;  // Compute, then storage.
    const auto peers_of = [&](NicId nic) -> auto& {
      return usual[fabric_.devices[nics_[nic].server].is_storage ? 1 : 0];
    };
    for (NicId nic = 0; nic < nics_.size(); ++nic) {
      std::set<int> planes;
      for (const sim::Link& link : fabric_.links_of(nic)) {
        planes.insert(fabric_.devices[link.peer].plane);
      }
      peers_of(nic).add(planes_and_cables.emplace_back(planes.size(), nics_[nic].port_count));
    }
    for (NicId nic = 0; nic < nics_.size(); ++nic) {
      const auto [planes, cables] = planes_and_cables[nic];
      const auto [usual_planes, usual_cables] = peers_of(nic).winner();
      std::string detail;
      if (cables == 0) {
        detail = "has no cable";
      } else if (planes < usual_planes) {
        detail = fmt::format("is cabled into {} of the {} planes", planes, usual_planes);
      } else if (cables < usual_cables) {
        detail = fmt::format("has {} of the usual {} cables", cables, usual_cables);
      }
      if (!detail.empty()) report(Kind::unreachable, fabric_.describe(nic), std::move(detail));
    }
  }

  // Finds servers with fewer NICs than most, since most files omit a NIC that has no cable. A
  // server with half the NICs or fewer is taken to be of another kind, such as a login node.
  void check_nic_counts() {
    std::vector<int> counts(fabric_.network.server_count);
    for (const sim::Nic& nic : nics_) {
      counts[nic.server] += fabric_.devices[nic.server].is_storage ? 0 : 1;
    }
    Tally<int> usual;
    for (const int count : counts) usual.add(count, count);
    for (NodeId server = 0; server < counts.size(); ++server) {
      if (counts[server] >= usual.winner() || 2 * counts[server] <= usual.winner()) continue;
      report(Kind::unreachable, name(server),
             fmt::format("has {} cabled NICs, where most servers have {}", counts[server],
                         usual.winner()));
    }
  }

  void check_routes() {
    std::map<int, std::vector<NodeId>> planes;
    for (NodeId id = 0; id < fabric_.node_count(); ++id) {
      if (!nics_on_[id].empty()) planes[fabric_.devices[id].plane].push_back(id);
    }
    for (const auto& [plane, leaves] : planes) {
      if (!is_rail_only(leaves)) {
        check_routes_among(leaves);
      } else if (uplinks_in_tier_[kLeafTier].winner() > 0) {
        std::map<int, std::vector<NodeId>> rails;
        for (const NodeId leaf : leaves) rails[rail_of_leaf(leaf)].push_back(leaf);
        for (const auto& [rail, of_rail] : rails) check_routes_among(of_rail);
      }
    }
  }

  // Returns up to two leaves of each leaf group. Routes to the leaves of a group are alike, so one
  // would do, but that one may be the route's source.
  [[nodiscard]] std::vector<NodeId> samples_of(const std::vector<NodeId>& leaves) const {
    std::map<std::uint32_t, int> seen;
    std::vector<NodeId> samples;
    for (const NodeId leaf : leaves) {
      if (++seen[routes_.leaf_group_of(leaf)] <= 2) samples.push_back(leaf);
    }
    return samples;
  }

  [[nodiscard]] bool is_rail_only(const std::vector<NodeId>& leaves) const {
    const std::vector<NodeId> samples = samples_of(leaves);
    const auto on_rails =
        std::ranges::count_if(leaves, [&](NodeId leaf) { return !rails_on_[leaf].empty(); });
    const auto crossing = std::ranges::count_if(leaves, [&](NodeId leaf) {
      return std::ranges::any_of(samples, [&](NodeId other) {
        return rail_of_leaf(other) != rail_of_leaf(leaf) && routes_.switch_hops(leaf, other);
      });
    });
    return on_rails > 0 && 2 * crossing <= on_rails;
  }

  // Reports the leaves that cannot reach the best connected leaf, and then any of the others that
  // cannot reach each other.
  void check_routes_among(std::vector<NodeId> leaves) {
    const NodeId hub = std::ranges::max(samples_of(leaves), {}, [&](NodeId sample) {
      return std::ranges::count_if(
          leaves, [&](NodeId leaf) { return routes_.switch_hops(leaf, sample).has_value(); });
    });
    const auto report_if_cut_off = [&](NodeId leaf, NodeId other) {
      if (routes_.switch_hops(leaf, other)) return false;
      report(Kind::unreachable, name(leaf),
             fmt::format("has no up-down route to {}; NICs on it: {}, from {}", name(other),
                         nics_on_[leaf].size(), fabric_.describe(nics_on_[leaf].front())));
      return true;
    };
    std::erase_if(leaves, [&](NodeId leaf) { return report_if_cut_off(leaf, hub); });
    const std::vector<NodeId> samples = samples_of(leaves);
    for (const NodeId leaf : leaves) {
      for (const NodeId other : samples) {
        if (report_if_cut_off(leaf, other)) break;
      }
    }
  }

  const Fabric& fabric_;
  const std::vector<sim::Nic>& nics_;
  const RouteMap& routes_;
  // These four are indexed by NodeId. A server's uplink peers are in the order of its ports, and a
  // switch's are sorted.
  std::vector<UplinkPeers> uplink_peers_;
  std::vector<const UplinkPeers*> expected_peers_;
  std::vector<Tally<int>> rails_on_;
  std::vector<std::vector<NicId>> nics_on_;
  std::map<int, Tally<std::size_t>> uplinks_in_tier_;
  std::map<NicId, std::string> misplaced_;  // Holds at most one finding for each NIC.
  std::vector<Miswiring> found_;
};

}  // namespace

std::string_view name_of(Miswiring::Kind kind) {
  constexpr std::array kNames{"wrong_rail", "missing_uplinks", "slow_link", "unreachable"};
  return kNames[static_cast<std::size_t>(kind)];
}

std::vector<Miswiring> find_miswiring(const Fabric& fabric, const RouteMap& routes) {
  return MiswiringFinder{fabric, routes}.run();
}

}  // namespace fabricsim::topology
