// The expected ports are those of the tables that OpenSM 3.3.23 built with `-R ftree`, for the same
// cables under ibsim.
#include "topology/routing/destination_paths.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

// Describes the path from `host` to each host in turn, as the egress ports of all switches but the
// last. A path within one leaf is "-".
std::string ports_from(sim::NodeId host, const std::string& keys) {
  const topology::Fabric fabric =
      build_networks(scenario("fabric: {wiring: tor, gpus_per_server: 1, " + keys + "}"))[0].fabric;
  const topology::RouteMap routes{fabric};
  std::vector<sim::QueuePairPlan> pairs;
  for (sim::NodeId other = 0; other < fabric.network.server_count; ++other) {
    const int hops =
        routes.switch_hops(fabric.links_of(host)[0].peer, fabric.links_of(other)[0].peer)
            .value_or(0);
    pairs.push_back({.sender = {host, 0},
                     .receiver = {other, 0},
                     .switch_hops = static_cast<std::uint8_t>(hops)});
  }
  const std::vector<sim::PinnedPath> paths = paths_by_destination(fabric, routes, pairs);
  std::vector<std::string> words;
  for (std::size_t id = 0; id < pairs.size(); ++id) {
    const auto ports = std::span{paths[2 * id]}.first(pairs[id].switch_hops - 1);
    words.push_back(ports.empty() ? "-" : fmt::format("{}", fmt::join(ports, ".")));
  }
  return fmt::format("{}", fmt::join(words, " "));
}

TEST(DestinationRouting, HasOpenSmsTablesOnTwoTiers) {
  EXPECT_EQ(ports_from(4, "servers: 16, leaf_downlinks: 4"),
            "4.0 5.0 6.0 7.0 - - - - 4.2 5.2 6.2 7.2 4.3 5.3 6.3 7.3");
  EXPECT_EQ(ports_from(12, "servers: 14, leaf_downlinks: 4, oversubscription: 2"),
            "2.0 3.0 2.0 3.0 2.1 3.1 2.1 3.1 2.2 3.2 2.2 3.2 - -");
  EXPECT_EQ(ports_from(0, "servers: 15, leaf_downlinks: 5, leaf_uplinks: 3"),
            "- - - - - 5.1 6.1 7.1 5.1 6.1 5.2 6.2 7.2 5.2 6.2");
  EXPECT_EQ(ports_from(8, "servers: 16, leaf_downlinks: 4, spines: 2"),
            "4.0 5.0 6.1 7.1 4.2 5.2 6.3 7.3 - - - - 4.6 5.6 6.7 7.7");
}

TEST(DestinationRouting, HasOpenSmsTablesOnThreeTiers) {
  EXPECT_EQ(ports_from(4, "servers: 16, leaf_downlinks: 2, leaves_per_pod: 2"),
            "2.2.0.0 3.2.0.0 2.3.0.1 3.3.0.1 - - 2.1 3.1 2.2.2.0 3.2.2.0 2.3.2.1 3.3.2.1 2.2.3.0 "
            "3.2.3.0 2.3.3.1 3.3.3.1");
  EXPECT_EQ(
      ports_from(12, "servers: 24, leaf_downlinks: 4, leaves_per_pod: 2, super_spines: 4"),
      "4.2.0.0 5.2.0.0 6.2.0.0 7.2.0.0 4.3.1.1 5.3.1.1 6.3.1.1 7.3.1.1 4.0 5.0 6.0 7.0 - - - - "
      "4.2.4.0 5.2.4.0 6.2.4.0 7.2.4.0 4.3.5.1 5.3.5.1 6.3.5.1 7.3.5.1");
}

TEST(DestinationRouting, AShiftMeetsNoOtherFlowAndTwoDestinationsOfOneSpineCollide) {
  const Sets sets{"routing=destination"};
  const double one = run(clos(3, 4, 4) + flows({{0, 4, 4_MiB}}), sets).results.end.real();
  EXPECT_NEAR(run(shift_by_one_leaf(3, 4, 4, 4_MiB), sets).results.end.real() / one, 1, 0.01);
  EXPECT_NEAR(
      run(clos(3, 4, 4) + flows({{0, 4, 4_MiB}, {1, 8, 4_MiB}}), sets).results.end.real() / one,
      1.9, 0.1);
}

TEST(DestinationRouting, SpreadsTheDestinationsOverTheSpinesThatAreLeft) {
  const sim::Results results =
      run(shift_by_one_leaf(2, 6, 3, 1_MiB) + "failures: [{at: 0us, spine: 1}]",
          {"routing=destination"})
          .results;
  for (const sim::PortRecord& port : results.ports) {
    const std::string& node = results.node_names[port.node];
    if (node.starts_with("spine")) {
      EXPECT_EQ(port.counters.tx_bytes.count() >> 20, node == "spine1" ? 0 : 3);
    }
  }
}

}  // namespace
}  // namespace fabricsim::testing
