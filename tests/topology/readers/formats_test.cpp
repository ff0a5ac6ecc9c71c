// Tests each wiring format with small files, the same files as users save them, bad files, and
// samples from other projects.
#include <sstream>

#include "tests/support/designs.h"
#include "tests/topology/readers/wiring_text.h"
#include "topology/writers/cabling_csv.h"

namespace fabricsim::topology {
namespace {

using namespace fabricsim::testing;
using namespace ::testing;

constexpr const char* kCsv = R"(StartDevice,StartPort,EndDevice,EndPort,Speed
node10,ib0,leaf2,1,200000
node9,ib0,leaf1,1,200000
leaf1,2,spine1,1,400000
leaf2,2,spine1,2,400000
)";

constexpr const char* kIbnetdiscover = R"(vendid=0x2c9
Switch	5 "S-01"		# "MF0;edge-1:MQM9700/U1" enhanced port 0 lid 1 lmc 0
[1]	"H-a1"[1](a1) 		# "alpha mlx5_10" lid 2 4xNDR
[2]	"H-a2"[1](a2) 		# "alpha mlx5_2" lid 3 2xHDR s=4
[3]"H-b1"[1](b1)#"MT4129 ConnectX7   Mellanox Technologies" lid 4 4xFDR
[5]	"H-01"[1](01) 		# "Mellanox Technologies Aggregation Node" lid 5 4xNDR

Ca	1 "H-a1"		# "alpha mlx5_10"
[1](a1) 	"S-01"[1]		# lid 2 lmc 0 "MF0;edge-1:MQM9700/U1" lid 1 4xNDR
)";

constexpr const char* kHtsim = R"(Nodes 8
Tiers 2
Podsize 8
Tier 0
Downlink_speed_Gbps 100
Downlink_Latency_ns 700
Radix_Down 4
Radix_Up 4
Switch_Latency_ns 50
Queue_Up 10000
Tier 1
Downlink_speed_Gbps 400
Downlink_Latency_ns 900
Radix_Down 4
Bundle 2
Switch_Latency_ns 50
)";

constexpr const char* kHpcc = R"(3 1 2
0
1 0 100Gbps 0.001ms 0
2 0 25Gbps 500ns 0.01
2 0 25Gbps 500ns 0
)";

// Two servers of two GPUs, on one NVSwitch and two rail leaves.
constexpr const char* kSimai = R"(7 2 1 2 8 H100
4 5 6
0 4 2880Gbps 25ns 0
1 4 2880Gbps 25ns 0
2 4 2880Gbps 25ns 0
3 4 2880Gbps 25ns 0
0 5 400Gbps 0.0005ms 0
1 6 400Gbps 0.0005ms 0
2 5 400Gbps 0.0005ms 0
3 6 400Gbps 0.0005ms 0
)";

// Returns the number of servers and then, for each tier, its switches and the cables below them.
std::vector<std::int64_t> census(const Fabric& fabric) {
  std::vector<std::int64_t> counts{fabric.network.server_count};
  for (NodeId id = fabric.network.server_count; id < fabric.node_count(); ++id) {
    const std::size_t at = 2 * static_cast<std::size_t>(fabric.tier(id));
    counts.resize(std::max(counts.size(), at + 1));
    ++counts[at - 1];
    for (const sim::Link& link : fabric.node(id).ports) {
      counts[at] += is_above(fabric, id, link.peer) ? 1 : 0;
    }
  }
  return counts;
}

std::string contents_of(std::string_view text) { return contents(read_text(text).fabric); }

TEST(Csv, SortsNamesNaturallyAndReportsTheDefaults) {
  const ParsedWiring wiring = read_text(replaced(kCsv, "leaf2,1,200000", "leaf2,1,"));
  EXPECT_THAT(census(wiring.fabric), ElementsAre(2, 2, 2, 1, 2));
  EXPECT_EQ(wiring.fabric.describe(0), "NIC 0 (node9)");
  EXPECT_EQ(wiring.fabric.links_of(0)[0].rate, 200_Gbps);
  EXPECT_EQ(wiring.fabric.links_of(1)[0].rate, 25_Gbps);
  EXPECT_EQ(wiring.fabric.links_of(1)[0].latency, 3_us);
  EXPECT_THAT(wiring.notes, has_note("no rate, given 25 Gb/s: 1"));
}

TEST(Csv, ReadsSheetsAsPeopleKeepThem) {
  const std::string csv = kCsv;
  for (const std::string& variant :
       {replaced(csv, ",", ";"), replaced(csv, ",", "\t"), replaced(csv, ",", " , "),
        "Hall \"B\n,,,\n" + csv + ",,,,\nTotal,4\n", replaced(csv, "leaf1", "\"leaf1\""),
        replaced(csv, "leaf1,2", "LEAF1,2"), replaced(csv, "StartDevice", "#Fields:start device"),
        replaced(csv, "200000", "200 Gb/s"), replaced(csv, "400000", "4xNDR"),
        replaced(replaced(csv, "000\n", "\n"), "Speed", "Speed (Gbps)"), csv + csv,
        csv + "spine1,1,leaf1,2,400000\n", replaced(csv, ",2,", ",2.0,"), csv + "leaf1,9,N/A,-\n",
        csv + "#leaf1,3,spine1,3,400000\n"}) {
    EXPECT_EQ(contents_of(variant), contents_of(csv)) << variant;
  }
}

TEST(Csv, LeavesOutAndReportsCablesThatNoRouteUses) {
  const ParsedWiring wiring =
      read_text(kCsv + std::string{"leaf1,7,leaf1,8\nnode9,ib1,node10,ib1\n"});
  EXPECT_EQ(contents(wiring.fabric), contents_of(kCsv));
  EXPECT_THAT(wiring.notes, has_note("to itself, left out: 1"));
  EXPECT_THAT(wiring.notes, has_note("two servers, left out: 1"));
}

TEST(Ibnetdiscover, GroupsAdaptersByHostInTheOrderOfTheirNames) {
  const auto [fabric, format, scale_up, latency, notes] = read_text(kIbnetdiscover);
  EXPECT_THAT(census(fabric), ElementsAre(2, 1, 3));
  EXPECT_THAT(fabric.devices[0].port_labels, ElementsAre("mlx5_2", "mlx5_10"));
  EXPECT_EQ(fabric.links_of(0)[0].rate, 50_Gbps * 2);
  EXPECT_EQ(fabric.links_of(2)[0].rate, Rate{13'640'000'000} * 4);
  EXPECT_EQ(fabric.node(2).name, "edge-1");
  EXPECT_EQ(fabric.devices[2].radix, 4);
  EXPECT_THAT(notes, has_note("aggregation nodes"));
}

TEST(Htsim, BuildsBundlesAndKeepsEachTiersLinks) {
  const auto [fabric, format, scale_up, latency, notes] = read_text(kHtsim);
  EXPECT_THAT(census(fabric), ElementsAre(8, 2, 8, 2, 8));
  EXPECT_EQ(fabric.links_of(7)[0].latency, 700_ns);
  EXPECT_EQ(fabric.network.nodes.back().ports[0].rate, 400_Gbps);
  EXPECT_EQ(latency, 50_ns);
  EXPECT_THAT(notes, has_note("Queue_Up"));
}

TEST(Hpcc, ObeysTheCountsAndReportsTheRest) {
  const auto [fabric, format, scale_up, latency, notes] = read_text(kHpcc);
  EXPECT_THAT(census(fabric), ElementsAre(2, 1, 2));
  EXPECT_EQ(fabric.links_of(0)[0].latency, 1_us);
  EXPECT_THAT(notes, has_note("beyond the count"));
  EXPECT_EQ(fabric.devices[0].port_losses.size() + fabric.devices[1].port_losses.size(), 1);
  EXPECT_THAT(notes, has_note("not by node id"));
}

TEST(SimaiTopology, TurnsNvSwitchesIntoTheScaleUpDomain) {
  const auto [fabric, format, scale_up, latency, notes] = read_text(kSimai);
  EXPECT_THAT(census(fabric), ElementsAre(2, 2, 4));
  EXPECT_THAT(fabric.rail_of, ElementsAre(0, 1, 0, 1));
  EXPECT_EQ(fabric.devices[0].domain, fabric.devices[1].domain);
  EXPECT_EQ(scale_up->rate, 2880_Gbps);
  EXPECT_EQ(scale_up->latency, 25_ns * 2);
}

TEST(WiringFile, EncodingAndLineEndsChangeNothing) {
  for (const std::string text : {kCsv, kIbnetdiscover, kHtsim, kHpcc, kSimai}) {
    std::string utf16 = "\xFF\xFE";
    for (const char letter : text) utf16 += {letter, '\0'};
    for (const std::string& variant :
         {utf16, "\xEF\xBB\xBF" + text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "\r"),
          replaced(text, "\n", " \n\n"), "# a title\n" + text.substr(0, text.size() - 1)}) {
      EXPECT_EQ(contents_of(variant), contents_of(text));
    }
  }
}

TEST(WiringFile, ARefusalNamesTheLineAndTheCause) {
  const std::string csv = kCsv;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "is empty"},
      {"PK\x03\x04\xFF", "is not text"},
      {"some words", "set fabric.format"},
      {replaced(csv, "200000", "200"), ":2: the speed '200' has no unit"},
      {replaced(csv, "200000", "\"200,000\""), ":2: '200,000' is not a rate"},
      {replaced(csv, "200000", "25GB/s"), ":2: the unit of '25GB/s' may mean bytes"},
      {replaced(csv, "400000", "101Tbps"), ":4: the rate '101Tbps' is not within"},
      {replaced(csv, "Speed", "Speed,Bandwidth"), ":1: the columns 'Speed' and 'Bandwidth'"},
      {csv + "leaf1,3,\"spine1,3\n", ":6: a quote opens"},
      {csv + "leaf1,#REF!,spine1,3\n", ":6: StartPort is '#REF!'"},
      {csv + "leaf\t1,3,spine1,3\n", ":6: StartDevice is 'leaf 1'"},
      {csv.substr(0, csv.find('\n')), "no row below the header"},
      {csv + "leaf1,3,spine1\n", ":6: EndPort is ''"},
      {csv + "node9,ib0,leaf2,3\n", ":6: port 'ib0' of the server 'node9' has two cables"},
      {csv + "spine1,1,leaf1,2,100000\n", ":6: this cable has another rate"},
      {"StartDevice,StartPort,EndDevice,EndPort\na,1,x,1\na,2,y,1\nb,1,x,2\nb,2,y,2\n",
       "StartRole"},
      {replaced(kIbnetdiscover, "2xHDR", "2xZDR"), ":4: '2xZDR' is not a rate"},
      {replaced(kIbnetdiscover, "[5]", "[6]"), ":6: the port is '6'"},
      {replaced(kHtsim, "Bundle 2", "Bundle 4"),
       ":14: Radix_Down is 4, but 2 ToRs in a pod x Bundle 4 need 8"},
      {replaced(kHtsim, "Bundle", "Bundles"), ":15: unknown key 'Bundles'"},
      {replaced(kHtsim, "Nodes 8", "Nodes 99999999999"), ":1: Nodes is"},
      {replaced(kHpcc, "3 1 2", "3 1 4"), ":1: LINKS is 4, but the file ends after 3"},
      {replaced(kHpcc, "1 0 100", "3 0 100"), ":3: a node id is '3'"},
      {replaced(kHpcc, "0.001ms", "0ms"), ":3: the latency '0ms' is not within"},
      {replaced(kSimai, "7 2 1", "7 3 1"), ":1: 4 GPUs do not fill servers of 3"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(message));
}

TEST(WiringFile, AFileCutOrDamagedAnywhereIsReadOrRefused) {
  for (const std::string text : {kCsv, kIbnetdiscover, kHtsim, kHpcc, kSimai}) {
    for (std::size_t at = 0; at < text.size(); ++at) {
      for (const std::string& damaged : {text.substr(0, at), std::string{text}.erase(at, 1)}) {
        if (refusal_of(damaged) == "accepted") faults_of(read_text(damaged).fabric);
      }
    }
  }
}

// These tests read files from other projects, which are kept outside the repository. The expected
// counts are those in the files' SOURCES.md.
class Samples : public ::testing::Test {
 protected:
  static std::filesystem::path folder() { return FABRICSIM_SOURCE_DIR "/../shared/samples"; }
  static Fabric read(const char* name) { return read_files({folder() / name}).fabric; }
  void SetUp() override {
    if (!std::filesystem::exists(folder())) GTEST_SKIP() << folder() << " is absent";
  }
};

TEST_F(Samples, RegularFabricsHaveTheirCountsAndNoMiswiring) {
  const std::vector<std::pair<const char*, std::vector<std::int64_t>>> samples{
      {"htsim-topo/leaf_spine_tiny.topo", {32, 4, 32, 2, 8}},
      {"htsim-topo/test.topo", {8, 4, 8, 4, 8, 4, 16}},
      {"htsim-topo/fat_tree_1024.topo", {1024, 128, 1024, 128, 1024, 64, 1024}},
      {"htsim-topo/fat_tree_128_4os.topo", {128, 32, 128, 32, 128, 4, 32}},
      {"simai-topology/Spectrum-X_32g_8gps_400Gbps_H100", {4, 8, 32, 4, 32}},
      {"simai-topology/DCN+SingleToR_32g_8gps_400Gbps_H100", {4, 4, 32, 8, 32}},
      {"simai-topology/AlibabaHPN_32g_8gps_DualToR_DualPlane_200Gbps_H100", {4, 16, 64, 4, 32}},
      {"simai-topology/Spectrum-X_128g_8gps_100Gbps_A100", {16, 8, 128, 64, 512}},
      {"hpcc/topology.txt", {4, 2, 4, 2, 4}},
      {"ibnetdiscover/ib_traffic_topo_aware_ibnetdiscover.txt", {10, 5, 10, 2, 5, 1, 2}}};
  for (const auto& [name, counts] : samples) {
    const Fabric fabric = read(name);
    EXPECT_EQ(census(fabric), counts) << name;
    EXPECT_THAT(faults_of(fabric), IsEmpty()) << name;
  }
}

TEST_F(Samples, SimaiRailsAndPlanes) {
  EXPECT_THAT(read("simai-topology/DCN+SingleToR_32g_8gps_400Gbps_H100").rail_of,
              Each(Fabric::kNoRail));
  const Fabric dual = read("simai-topology/AlibabaHPN_32g_8gps_DualToR_DualPlane_200Gbps_H100");
  EXPECT_EQ(dual.rail_of[8 + 3], 3);
  EXPECT_EQ(std::ranges::count(dual.devices, 1, &Device::plane), (16 + 4) / 2);
}

TEST_F(Samples, ARealInfinibandFabricShowsItsFaultsAndSurvivesTheCsv) {
  const Fabric fabric = read("ibnetdiscover/example.out");
  // The servers are named hosts, adapters with factory descriptions, adapters called localhost, and
  // two management hosts.
  EXPECT_THAT(census(fabric), ElementsAre(119 + 69 + 3 + 2, 31, 542, 9, 532));
  const std::vector<std::string> faults = faults_of(fabric);
  EXPECT_THAT(faults, ::testing::Contains(HasSubstr("missing_uplinks")).Times(31 - 19));
  EXPECT_THAT(faults, ::testing::Contains(HasSubstr("unreachable")).Times(10));
  std::ostringstream csv;
  write_cabling_csv(fabric, csv);
  EXPECT_EQ(contents_of(csv.str()), contents(fabric));
  EXPECT_THROW(read("ibnetdiscover/example-bad.out"), InputError);
}

TEST_F(Samples, CablingSheets) {
  const ParsedWiring hall =
      read_files({folder() / "cabling-csv/ndth2s.csv", folder() / "cabling-csv/ndt.csv"});
  EXPECT_THAT(census(hall.fabric), ElementsAre(40, 20, 320, 9, 400));
  EXPECT_THAT(hall.fabric.rail_of, Each(Fabric::kNoRail));
  EXPECT_THAT(hall.notes, has_note("already has one, all kept: 40"));

  const ParsedWiring lab = read_files({folder() / "cabling-csv/sonic_lab_links.csv"});
  EXPECT_EQ(lab.fabric.node_count(), 12);
  EXPECT_THAT(lab.notes, has_note("to itself, left out: 17"));
}

}  // namespace
}  // namespace fabricsim::topology
