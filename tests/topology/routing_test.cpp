// Properties of random designs and their routes.
#include "topology/routing/routing.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <map>
#include <numeric>
#include <set>

#include "sim/model/switch/router.h"
#include "tests/support/designs.h"
#include "tests/support/draws.h"
#include "topology/checks/census.h"
#include "topology/routing/edge_colouring.h"
#include "topology/routing/static_paths.h"

namespace fabricsim::topology {
namespace {

using testing::between;
using testing::plain_design;
using PortLoads = std::map<std::pair<NodeId, PortId>, int>;

Design any_design() {
  Design design = plain_design(static_cast<Wiring>(between(0, 2)), between(1, 14));
  design.gpus_per_server = between(1, 4);
  design.planes = between(1, 2);
  design.leaf_downlinks = between(1, 5);
  design.spines = between(1, 3);
  design.leaf_uplinks = *design.spines * between(1, 2);
  if (design.wiring == Wiring::rail_only) {
    design.rail_spines = between(0, 1) == 1;
    return design;
  }
  design.storage_servers = between(0, 2);
  if (between(0, 1) == 1) {
    design.leaves_per_pod = between(1, 4);
    design.super_spines = *design.spines * between(1, static_cast<int>(*design.leaves_per_pod));
  } else {
    *design.leaf_uplinks += between(0, 2);
  }
  return design;
}

// Returns the switches that a packet crosses from `from` to the server behind `to`, and counts it
// on each egress port in `loads`.
std::vector<NodeId> follow(const Fabric& fabric, const RouteMap& routes, const sim::Link& from,
                           const sim::Link& to, std::uint32_t flow,
                           std::span<const sim::PinnedPath> pinned, PortLoads& loads) {
  sim::Packet packet{};
  packet.leaf = fabric.network.switch_id(to.peer);
  packet.leaf_port = to.peer_port;
  packet.entropy = static_cast<std::uint16_t>(scramble(flow));
  packet.queue_pair = flow;
  std::vector<NodeId> path;
  for (NodeId at = from.peer; !fabric.network.is_server(at) && path.size() <= sim::kMaxSwitchHops;
       packet.label = packet.label.after_switch()) {
    path.push_back(at);
    const PortId port =
        sim::Router{routes.routes(), fabric.network.switch_id(at), pinned, scramble(at)}.port_for(
            packet);
    ++loads[{at, port}];
    at = fabric.node(at).ports.at(port).peer;
  }
  return path;
}

RC_GTEST_PROP(AnyDesign, HasPortsThatAddUp, ()) {
  const Design design = any_design();
  const Layout layout = lay_out(design);
  const Fabric fabric = build_fabric(design);
  const Census census = take_census(fabric, RouteMap{fabric});
  RC_ASSERT(census.nic_links ==
            (design.servers * design.gpus_per_server + design.storage_servers) * design.planes);
  RC_ASSERT(census.spines.downlinks == census.leaves.switches * layout.leaf_uplinks);
  RC_ASSERT(census.super_spines.downlinks == census.spines.switches * layout.spine_uplinks);
  RC_ASSERT(census.cables ==
            census.nic_links + census.spines.downlinks + census.super_spines.downlinks);
  for (NodeId id = 0; id < fabric.node_count(); ++id) {
    const std::vector<sim::Link>& ports = fabric.node(id).ports;
    if (fabric.tier(id) == kLeafTier) {
      RC_ASSERT(std::ssize(ports) <= design.leaf_downlinks + layout.leaf_uplinks);
    }
    for (std::size_t port = 0; port < ports.size(); ++port) {
      const sim::Link& back = fabric.node(ports[port].peer).ports.at(ports[port].peer_port);
      RC_ASSERT(back.peer == id);
      RC_ASSERT(back.peer_port == port);
    }
  }
}

RC_GTEST_PROP(AnyDesign, ConnectsThePairsThatItShouldWithoutALoopAndWithinAPlane, ()) {
  const Design design = any_design();
  const Fabric fabric = build_fabric(design);
  const RouteMap routes{fabric};
  PortLoads loads;
  const auto nics = static_cast<NicId>(fabric.network.nics.size());
  for (NicId pair = 0; pair < nics * nics; ++pair) {
    const int plane = static_cast<int>(pair % design.planes);
    const sim::Link& from = fabric.links_of(pair / nics)[plane];
    const sim::Link& to = fabric.links_of(pair % nics)[plane];
    const bool same_rail = fabric.rail_of[pair / nics] == fabric.rail_of[pair % nics];
    const bool joined = design.wiring != Wiring::rail_only || from.peer == to.peer ||
                        (design.rail_spines && same_rail);
    const std::optional<int> hops = routes.switch_hops(from.peer, to.peer);
    RC_ASSERT(hops.has_value() == joined);
    if (!joined) continue;
    const std::vector<NodeId> path = follow(fabric, routes, from, to, pair, {}, loads);
    RC_ASSERT(std::ssize(path) == *hops);
    RC_ASSERT(path.back() == to.peer);
    RC_ASSERT(std::set(path.begin(), path.end()).size() == path.size());
    for (const NodeId id : path) RC_ASSERT(fabric.devices[id].plane == plane);
  }
}

// With hash polarisation, a spine would see only flows that hash alike, and leave uplinks idle.
RC_GTEST_PROP(Ecmp, SpreadsEvenlyAtEveryTier, ()) {
  Design design = plain_design(Wiring::tor, 2);
  design.gpus_per_server = design.leaf_downlinks = 1;
  design.leaves_per_pod = 1;
  design.spines = between(2, 4);
  design.leaf_uplinks = *design.spines * between(2, 4);
  design.super_spines = *design.spines * (*design.leaf_uplinks / *design.spines == 4 ? 2 : 1);
  const Fabric fabric = build_fabric(design);
  const RouteMap routes{fabric};
  PortLoads loads;
  constexpr std::uint32_t kFlows = 8000;
  const std::uint32_t first = between(0, 1 << 20);
  for (std::uint32_t flow = first; flow < first + kFlows; ++flow) {
    follow(fabric, routes, fabric.links_of(0)[0], fabric.links_of(1)[0], flow, {}, loads);
  }
  // Each of the four hops between switches uses as many links as a leaf has uplinks. The last link
  // is the NIC's.
  RC_ASSERT(std::ssize(loads) == (4 * *design.leaf_uplinks) + 1);
  const double fair = kFlows / static_cast<double>(*design.leaf_uplinks);
  for (const auto& [port, load] : loads) {
    RC_ASSERT(load == kFlows || std::abs(load - fair) < 6 * std::sqrt(fair));
  }
}

TEST(Ecmp, PutsThreeAndAHalfOfThirtyTwoFlowsOnTheBusiestOfThirtyTwoUplinks) {
  const Fabric fabric = build_fabric(plain_design(Wiring::tor, 8));
  const RouteMap routes{fabric};
  double sum = 0;
  for (std::uint32_t trial = 0; trial < 2000; ++trial) {
    PortLoads loads;
    for (NicId nic = 0; nic < 32; ++nic) {
      follow(fabric, routes, fabric.links_of(nic)[0], fabric.links_of(nic + 32)[0],
             (trial * 32) + nic, {}, loads);
    }
    sum += std::ranges::max_element(loads, {}, &PortLoads::value_type::second)->second;
  }
  EXPECT_NEAR(sum / 2000, 3.53, 0.06);  // The exact expectation for 32 balls in 32 bins.
}

TEST(Routes, DoNotGrowAsEndpointsTimesSwitches) {
  Design design = plain_design(Wiring::rail, 3072);
  design.leaves_per_pod = 32;
  const sim::Routes routes = RouteMap{build_fabric(design)}.routes();
  EXPECT_EQ(routes.tables.size(), 768 + 768 + 1024);
  EXPECT_LE(routes.entries.size() + routes.ports.size(), 2 * 768);
}

RC_GTEST_PROP(EdgeColouring, IsEvenAtEveryVertex, ()) {
  const auto colours = static_cast<std::uint32_t>(between(1, 7));
  std::vector<BipartiteEdge> edges(between(0, 80));
  for (BipartiteEdge& edge : edges) {
    edge = {.left = static_cast<unsigned>(between(0, 4)),
            .right = static_cast<unsigned>(between(5, 9))};
  }
  const std::vector<std::uint32_t> colour_of = colour_evenly(edges, colours);
  std::vector counts(10, std::vector<int>(colours));
  for (std::size_t i = 0; i < edges.size(); ++i) {
    ++counts[edges[i].left].at(colour_of[i]);
    ++counts[edges[i].right].at(colour_of[i]);
  }
  for (const std::vector<int>& at_vertex : counts) {
    RC_ASSERT(std::ranges::max(at_vertex) - std::ranges::min(at_vertex) <= 1);
  }
}

// Returns the most queue pairs on any link, when every NIC sends to one and receives from one.
int busiest_link_of_pinned_permutation(const Fabric& fabric, std::uint64_t seed) {
  const RouteMap routes{fabric};
  std::vector<NicId> partner(fabric.network.nics.size());
  std::iota(partner.begin(), partner.end(), 0);
  RandomStream{seed, Purpose::placement, {}}.shuffle(partner);
  const auto endpoint = [&](NicId nic) {
    return sim::Endpoint{fabric.network.nics[nic].server, fabric.network.nics[nic].first_port};
  };
  std::vector<sim::QueuePairPlan> pairs;
  for (NicId nic = 0; nic < partner.size(); ++nic) {
    const auto hops =
        routes.switch_hops(fabric.links_of(nic)[0].peer, fabric.links_of(partner[nic])[0].peer);
    pairs.push_back({.sender = endpoint(nic),
                     .receiver = endpoint(partner[nic]),
                     .switch_hops = static_cast<std::uint8_t>(*hops)});
  }
  const std::vector<sim::PinnedPath> paths = pin_paths(fabric, routes, pairs);
  PortLoads loads;
  for (NicId nic = 0; nic < partner.size(); ++nic) {
    const sim::Link& to = fabric.links_of(partner[nic])[0];
    EXPECT_EQ(follow(fabric, routes, fabric.links_of(nic)[0], to, nic, paths, loads).back(),
              to.peer);
  }
  return std::ranges::max_element(loads, {}, &PortLoads::value_type::second)->second;
}

TEST(StaticRouting, NeverSharesALinkOfANonBlockingFabric) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Design design = plain_design(Wiring::tor, 24);
    design.leaf_downlinks = 6;
    design.spines = std::array{6, 3, 2}[seed % 3];
    if (seed % 2 == 0) design.leaves_per_pod = 4;
    EXPECT_EQ(busiest_link_of_pinned_permutation(build_fabric(design), seed), 1) << seed;
    design.oversubscription = {.down = 2, .up = 1};
    design.spines.reset();
    EXPECT_EQ(busiest_link_of_pinned_permutation(build_fabric(design), seed), 2) << seed;
  }
}

// Leaves 0 and 1 share spine 0, and 1 and 2 share spine 1. One more server hangs off spine 0.
TEST(IrregularFabric, RoutesUpAndThenDownOnly) {
  Fabric fabric;
  const LinkSpec link{.rate = 400_Gbps, .latency = 1_us};
  for (int server = 0; server < 4; ++server) fabric.add_server("server", {});
  for (const int tier : {1, 1, 1, 2, 2}) {
    fabric.devices[fabric.add_switch("switch", {})].tier = tier;
  }
  for (NodeId server = 0; server < 4; ++server) {
    fabric.add_nic(server, Fabric::kNoRail, std::array{std::pair{server + 4, link}});
  }
  for (const auto& [leaf, spine] : {std::pair{4, 7}, {5, 7}, {5, 8}, {6, 8}}) {
    fabric.connect(leaf, spine, link);
  }
  EXPECT_EQ(RouteMap{fabric}.switch_hops(4, 5), 3);
  EXPECT_EQ(RouteMap{fabric}.switch_hops(4, 7), 2);
  EXPECT_EQ(RouteMap{fabric}.switch_hops(7, 5), 2);
  EXPECT_EQ(RouteMap{fabric}.switch_hops(4, 6), std::nullopt);
  fabric.connect(7, 8, link);
  EXPECT_EQ(RouteMap{fabric}.switch_hops(4, 6), 4);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    EXPECT_LE(busiest_link_of_pinned_permutation(fabric, seed), 2);
  }
}

}  // namespace
}  // namespace fabricsim::topology
