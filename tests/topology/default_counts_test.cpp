// Tests the numbers of uplinks and switches that a design gets if it does not state them.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scenarios/plan/hardware.h"
#include "tests/support/scenario_text.h"
#include "topology/checks/census.h"

namespace fabricsim::testing {
namespace {

topology::Census census_of_keys(const std::string& keys) {
  const topology::Fabric fabric = build_networks(scenario("fabric: {" + keys + "}"))[0].fabric;
  return take_census(fabric, topology::RouteMap{fabric});
}

TEST(DefaultCounts, TheFullestLeafHasTheRatioThatWasAskedFor) {
  for (const char* keys :
       {"servers: 8", "servers: 40", "servers: 8, leaf_downlinks: 64", "servers: 8, planes: 2",
        "servers: 5, wiring: tor", "servers: 2, wiring: tor, storage: {servers: 1}",
        "servers: 4, storage: {servers: 6, nics: 2}", "servers: 16, uplink: {rate: 800Gbps}",
        "servers: 8, leaves_per_pod: 4"}) {
    EXPECT_EQ(census_of_keys(fmt::format("oversubscription: 4, {}", keys)).leaves.oversubscription,
              4)
        << keys;
  }
}

TEST(DefaultCounts, ARatioThatCannotBeCabledIsRefusedButNonBlockingRoundsUp) {
  EXPECT_THAT(
      refusal("fabric: {servers: 6, oversubscription: 4}"),
      ::testing::HasSubstr(R"(the nearest that fit: "3:1" (2 uplinks) or "6:1" (1 uplink))"));
  EXPECT_EQ(census_of_keys("servers: 3, uplink: {rate: 800Gbps}").leaves.oversubscription, 0.75);
}

TEST(DefaultCounts, TheSpinesAreTheFewestThatFit) {
  // 4,096 uplinks fill 32 switches of 128 ports.
  for (const char* wiring :
       {"wiring: rail", "wiring: tor", "wiring: rail-only, rail_spines: true"}) {
    EXPECT_EQ(census_of_keys(
                  fmt::format("servers: 512, leaf_downlinks: 64, switch_ports: 128, {}", wiring))
                  .spines.switches,
              32)
        << wiring;
  }
  // There are 2,048 links between adjacent tiers. A spine uses half of its 64 ports for leaves.
  const topology::Census pods =
      census_of_keys("servers: 256, leaves_per_pod: 16, switch_ports: 64");
  EXPECT_EQ(pods.spines.switches, 64);
  EXPECT_EQ(pods.super_spines.switches, 32);
}

TEST(DefaultCounts, ATierThatWouldJoinNothingIsLeftOut) {
  EXPECT_EQ(census_of_keys("servers: 4, wiring: tor").spines.switches, 0);
  EXPECT_EQ(census_of_keys("servers: 32, wiring: rail-only, rail_spines: true").spines.switches, 0);
  const topology::Census one_pod = census_of_keys("servers: 32, leaves_per_pod: 32");
  EXPECT_EQ(one_pod.spines.switches, 32);
  EXPECT_EQ(one_pod.super_spines.switches, 0);
}

}  // namespace
}  // namespace fabricsim::testing
