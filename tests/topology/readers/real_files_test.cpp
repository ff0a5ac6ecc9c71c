// Wiring files as sites keep them: Slurm's topology.conf, NetBox's exports, and pasted output.

#include "scenarios/plan/fabrics.h"
#include "tests/support/trace_files.h"
#include "tests/topology/readers/wiring_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;

class SiteFiles : public WithFiles {
 protected:
  [[nodiscard]] std::string wired_by(const std::string& text, const std::string& keys = "") const {
    write("wiring", text);
    return fmt::format("fabric: {{file: '{}', {}}}\n", (path() / "wiring").string(), keys);
  }
  [[nodiscard]] topology::Fabric fabric_of(const std::string& text,
                                           const std::string& keys = "") const {
    return scenarios::build_networks(scenario(wired_by(text, keys))).at(0).fabric;
  }
};

// Lists each switch with its number of cables.
std::string switches_of(const topology::Fabric& fabric) {
  std::string text;
  for (const sim::Node& node : fabric.network.switches()) {
    text += fmt::format("{}:{} ", node.name, node.ports.size());
  }
  return text;
}

constexpr const char* kSlurmTree =
    "SwitchName=top Switches=s[1-2]\nSwitchName=s1 Nodes=n[08-10],x # four\nswitchname=s2 \\\n "
    "nodes=r[1-2]n[1,3]\n";

TEST_F(SiteFiles, ASlurmTreeTakesItsNicsAndUplinksFromKeys) {
  EXPECT_EQ(switches_of(fabric_of(kSlurmTree)), "s1:64 s2:64 top:64 ");
  EXPECT_EQ(switches_of(fabric_of(
                kSlurmTree, "gpus_per_server: 2, oversubscription: 2, uplink: {rate: 800Gbps}")),
            "s1:10 s2:10 top:4 ");
  EXPECT_EQ(switches_of(fabric_of(kSlurmTree, "gpus_per_server: 2, wiring: rail, leaf_uplinks: 1")),
            "s1-rail0:5 s1-rail1:5 s2-rail0:5 s2-rail1:5 top:4 ");
  EXPECT_EQ(fabric_of(kSlurmTree).node(0).name, "n08");
  EXPECT_EQ(
      contents(fabric_of("SwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[08-10],x\nSwitchName=s2 "
                         "Level=0 Nodes=r[1-2]n[1,3]\n"
                         "SwitchName=top Level=1 Nodes=n[08-10],x,r[1-2]n[1,3] Switches=s[1-2]")),
      contents(fabric_of(kSlurmTree)));
}

TEST_F(SiteFiles, ASlurmBlockIsAScaleUpDomain) {
  const topology::Fabric fabric =
      fabric_of("BlockName=a Nodes=n[1,3]\nBlockName=b Nodes=n2\nBlockSizes=2");
  EXPECT_EQ(fabric.devices[0].domain, fabric.devices[2].domain);
  EXPECT_NE(fabric.devices[0].domain, fabric.devices[1].domain);
}

TEST_F(SiteFiles, ASlurmFileThatCannotBeCabledIsRefusedByLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"SwitchName=a Switches=b", "wiring:1: no line defines the switch 'b'"},
           {"SwitchName=a Switches=b\nSwitchName=b Switches=a", "lead in a circle"},
           {"SwitchName=a Nodes=n[1-999999999]", "more names than"},
           {"SwitchName=a Nodes=n[3-1]", "runs backwards"},
           {"SwitchName=a Nodes=n[1", "brackets do not match"},
           {"SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2",
            "wiring:2: 'a' is already defined on line 1"},
           {"SwitchName=a Node=n1", "valid keys: SwitchName"}}) {
    EXPECT_THAT(refusal(wired_by(text)), HasSubstr(message));
  }
}

TEST_F(SiteFiles, ACablesOwnLossIsThatOfAFailureFromTheStart) {
  const auto wiring = [&](const std::string& loss) {
    return wired_by("3 1 2\n2\n0 2 100Gbps 1us " + loss + "\n1 2 100Gbps 1us 0\n") +
           flows({{0, 1, 4_MiB}});
  };
  const sim::Results lossy = run(wiring("0.02")).results;
  EXPECT_GT(lossy.totals.drops, 0);
  EXPECT_EQ(digest(lossy),
            digest(run(wiring("0") + "\nfailures: [{at: 0us, cage: 0, loss: 2%}]").results));
}

TEST_F(SiteFiles, SheetsOfNetBoxAndOfALoneHost) {
  const topology::Fabric netbox = fabric_of(
      "side_a_device,side_a_type,side_a_name,side_b_device,side_b_type,side_b_name,speed,length,"
      "length_unit\n"
      "node1,dcim.interface,eth0,leaf1,dcim.interface,1,400GBASE-DR4,100,m\n"
      "node1,dcim.powerport,psu0,pdu1,dcim.poweroutlet,1,,,\n");
  ASSERT_EQ(netbox.node_count(), 2);
  EXPECT_EQ(netbox.links_of(0)[0].rate, 400_Gbps);
  EXPECT_EQ(netbox.links_of(0)[0].latency, 505_ns);
  EXPECT_EQ(
      fabric_of("Device A,Termination A,Device B,Termination B\nnode1,eth0,leaf1,1").node_count(),
      2);

  const std::string header = "StartDevice,StartPort,EndDevice,EndPort,Speed\n";
  EXPECT_EQ(switches_of(fabric_of(header + "A1,1,X1,1\nA2,1,X1,2\nX2,1,A3,1")), "X1:2 X2:1 ");
  EXPECT_THAT(refusal(wired_by(header + "node1,1,leaf1,1,1600")),
              HasSubstr("could be in kb/s, Mb/s or Gb/s"));
}

TEST_F(SiteFiles, IbnetdiscoverWithoutTabsAndWithEndsThatDisagree) {
  const topology::Fabric fabric = fabric_of(
      "Switch8 \"S-a1\"# \"leafA\"\n[1]\"H-b1\"[1](b1)# \"gpu1 mlx5_0\" lid 2 4xHDR\n"
      "Ca1\"H-b1\"# \"gpu1 mlx5_0\"\n[1](b1)\"S-a1\"[1]# lid 2 \"leafA\" lid 1 1xHDR\n");
  EXPECT_EQ(switches_of(fabric), "leafA:1 ");
  EXPECT_EQ(fabric.links_of(0)[0].rate, 50_Gbps);
}

}  // namespace

}  // namespace fabricsim::testing
