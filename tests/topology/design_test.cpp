#include <gmock/gmock.h>

#include <map>

#include "tests/support/designs.h"

namespace fabricsim::topology {
namespace {

using ::testing::AllOf;
using testing::count_tier;
using ::testing::HasSubstr;
using testing::plain_design;

std::string leaf_of(const Fabric& fabric, NicId nic) {
  return fabric.node(fabric.links_of(nic)[0].peer).name;
}

std::string refusal(const Design& design) {
  try {
    lay_out(design);
  } catch (const DesignError& error) {
    return error.key() + ": " + error.what();
  }
  return "accepted";
}

TEST(Design, RailPutsEachPositionOnItsOwnLeaf) {
  const Fabric fabric = build_fabric(plain_design(Wiring::rail, 40));
  EXPECT_EQ(leaf_of(fabric, (0 * 8) + 3), "leaf3");
  EXPECT_EQ(leaf_of(fabric, (31 * 8) + 3), "leaf3");
  EXPECT_EQ(leaf_of(fabric, (32 * 8) + 3), "leaf11");
  EXPECT_EQ(count_tier(fabric, kLeafTier), 16);
}

TEST(Design, TorKeepsAServerOnOneLeafAndPartFillsTheLast) {
  const Fabric fabric = build_fabric(plain_design(Wiring::tor, 5));
  EXPECT_EQ(leaf_of(fabric, 0), "leaf0");
  EXPECT_EQ(leaf_of(fabric, 31), "leaf0");
  EXPECT_EQ(leaf_of(fabric, 32), "leaf1");
  EXPECT_EQ(fabric.node(5 + 1).ports.size(), 8 + 32);
}

TEST(Design, BothWiringsUseTheSameSwitchesAndLinks) {
  const Fabric rail = build_fabric(plain_design(Wiring::rail, 64));
  const Fabric tor = build_fabric(plain_design(Wiring::tor, 64));
  ASSERT_EQ(rail.node_count(), tor.node_count());
  for (NodeId id = 0; id < rail.node_count(); ++id) {
    EXPECT_EQ(rail.node(id).name, tor.node(id).name);
    EXPECT_EQ(rail.node(id).ports.size(), tor.node(id).ports.size());
  }
}

TEST(Design, TheRatioSetsTheUplinks) {
  Design design = plain_design(Wiring::tor, 32);
  design.oversubscription = {.down = 2, .up = 1};
  EXPECT_EQ(lay_out(design).leaf_uplinks, 16);
  design.oversubscription = {.down = 1, .up = 2};
  EXPECT_EQ(lay_out(design).leaf_uplinks, 64);
  design.leaf_downlinks = 48;
  design.nic_link.rate = 100_Gbps;
  design.oversubscription = {.down = 3, .up = 1};
  EXPECT_EQ(lay_out(design).leaf_uplinks, 4);
}

TEST(Design, FewerSpinesGetParallelUplinks) {
  Design design = plain_design(Wiring::rail, 32);
  design.spines = 4;
  const Fabric fabric = build_fabric(design);
  std::map<std::string, int> links;
  for (const sim::Link& link : fabric.node(32).ports) ++links[fabric.node(link.peer).name];
  for (const char* spine : {"spine0", "spine1", "spine2", "spine3"}) EXPECT_EQ(links[spine], 8);
}

TEST(Design, AFractionOfAnUplinkIsRefusedWithTheNearestRatios) {
  Design design = plain_design(Wiring::tor, 32);
  design.oversubscription = {.down = 3, .up = 1};
  EXPECT_THAT(refusal(design),
              AllOf(HasSubstr("10.6667 uplinks"), HasSubstr("\"32:11\" (11 uplinks)"),
                    HasSubstr("\"16:5\" (10 uplinks)")));
}

TEST(Design, TooFewPortsAreRefusedWithTheArithmetic) {
  Design design = plain_design(Wiring::tor, 32);
  design.switch_ports = 48;
  EXPECT_THAT(refusal(design),
              AllOf(HasSubstr("32 down + 32 up = 64"), HasSubstr("24 down and 24 up")));
  design.switch_ports = 64;
  design.spines = 2;
  EXPECT_THAT(refusal(design), AllOf(HasSubstr("8 leaves x 16"), HasSubstr("or 4 spines")));
  design.spines.reset();
  design.servers = 260;
  EXPECT_THAT(refusal(design), AllOf(HasSubstr("leaves_per_pod: 32"), HasSubstr("256 servers")));
}

}  // namespace
}  // namespace fabricsim::topology
