// Tests writing, editing and reading back the cabling CSV, and the miswiring that edits cause.
#include <fmt/format.h>

#include <sstream>

#include "sim/base/random.h"
#include "tests/support/designs.h"
#include "tests/topology/readers/wiring_text.h"
#include "topology/writers/cabling_csv.h"

namespace fabricsim::topology {
namespace {

using namespace fabricsim::testing;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string csv_of(const Fabric& fabric) {
  std::ostringstream out;
  write_cabling_csv(fabric, out);
  return out.str();
}

std::string csv_of(const Design& design) { return csv_of(build_fabric(design)); }

// Returns a CSV with only devices, ports and speed, like a sheet that another tool wrote.
std::string plain_csv_of(const Design& design) {
  std::istringstream in{csv_of(design)};
  std::string text;
  for (std::string line; std::getline(in, line);) {
    std::size_t end = 0;
    for (int column = 0; column < 5; ++column) end = line.find(',', end + 1);
    text += line.substr(0, end) + '\n';
  }
  return text;
}

std::string without_row(std::string csv, const std::string& start) {
  const std::size_t at = csv.find('\n' + start);
  return csv.erase(at, csv.find('\n', at + 1) - at);
}

// Swaps the far ends of two cables. `first` and `second` each have the form "device,port".
std::string with_ends_swapped(const std::string& csv, const std::string& first,
                              const std::string& second) {
  const std::string marked = replaced(csv, ',' + first + ',', "!");
  return replaced(replaced(marked, ',' + second + ',', ',' + first + ','), "!", ',' + second + ',');
}

std::vector<std::string> faults_in(const std::string& csv) {
  return faults_of(read_text(csv).fabric);
}

Design random_design(std::uint64_t seed) {
  RandomStream random{seed, Purpose::entropy, {0}};
  const auto up_to = [&](std::uint64_t most) {
    return static_cast<std::int64_t>(1 + (random.next() % most));
  };
  Design design = plain_design(static_cast<Wiring>(up_to(3) - 1), up_to(24));
  design.gpus_per_server = up_to(8);
  design.servers_per_domain = up_to(4);
  design.planes = up_to(3);
  design.leaf_downlinks = up_to(12);
  design.leaf_uplinks = up_to(6);
  design.rail_spines = up_to(2) == 1;
  if (up_to(2) == 1) design.switch_ports = 2048;
  design.nic_link = {.rate = Rate{1'000'000 + up_to(1ULL << (6 * up_to(7)))},
                     .latency = 1_ns + Time{up_to(1 << 30)}};
  if (design.wiring != Wiring::rail_only) {
    design.storage_servers = up_to(4) - 1;
    design.nics_per_storage_server = up_to(3);
  }
  if (design.wiring != Wiring::rail_only && up_to(2) == 1) {
    design.leaves_per_pod = 2 * up_to(3);
    design.pod_link.rate = 800_Gbps;
  } else {
    design.spines = up_to(*design.leaf_uplinks);
  }
  return design;
}

Design dual_plane() {
  Design design = plain_design(Wiring::rail, 8);
  design.planes = 2;
  return design;
}

TEST(CablingCsv, RandomDesignsReadBackUnchangedAndShowNoMiswiring) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Fabric built = build_fabric(random_design(seed));
    ASSERT_THAT(faults_of(built), IsEmpty()) << "seed " << seed;
    ASSERT_EQ(contents(read_text(csv_of(built)).fabric), contents(built)) << "seed " << seed;
  }
}

TEST(CablingCsv, NamesThatASpreadsheetWouldRunAreGuardedAndRestored) {
  for (const char* prefix : {"=a", "'-b", "#c", "d,\"e\";", "'f"}) {
    const Fabric built = build_fabric(plain_design(Wiring::tor, 2), prefix);
    EXPECT_EQ(contents(read_text(csv_of(built)).fabric), contents(built));
  }
  EXPECT_THAT(csv_of(build_fabric(plain_design(Wiring::tor, 1), "=")),
              HasSubstr("\n'=server0,0,'=leaf0,0,400000,1000ns,"));
}

TEST(Recognition, FindsTiersPlanesAndRailsFromDevicesAndPortsAlone) {
  Design pods = plain_design(Wiring::rail, 10);  // The last pod is part-filled.
  pods.leaf_downlinks = 4;
  pods.leaves_per_pod = 8;
  Design rail_spines = plain_design(Wiring::rail_only, 40);
  rail_spines.rail_spines = true;
  Design straddling = plain_design(Wiring::tor, 9);
  straddling.leaf_downlinks = 12;
  straddling.storage_servers = 2;
  for (Design design : {pods, rail_spines, straddling, dual_plane(), plain_design(Wiring::rail, 33),
                        plain_design(Wiring::rail_only, 40)}) {
    design.nic_link.latency = design.uplink.latency = design.pod_link.latency = 3_us;
    EXPECT_EQ(contents(read_text(plain_csv_of(design)).fabric), contents(build_fabric(design)));
  }
}

TEST(Recognition, StrayServersMakeNoLeafAndAnEmptyLeafNoSuperSpine) {
  Design design = plain_design(Wiring::tor, 8);  // 8 leaves in 2 pods of 8 spines.
  design.leaf_downlinks = 8;
  design.leaves_per_pod = 4;
  std::string csv =
      plain_csv_of(design) + "ufm1,0,spine3,99,400000\nufm2,0,superspine5,99,400000\n";
  for (int nic = 0; nic < 8; ++nic) csv = without_row(csv, "server7,");
  const Fabric fabric = read_text(csv).fabric;
  EXPECT_EQ(count_tier(fabric, kLeafTier), 8);
  EXPECT_EQ(count_tier(fabric, kSpineTier), 16);
  EXPECT_EQ(count_tier(fabric, kSuperSpineTier), 8 * 4);
}

TEST(Recognition, NotesAMistypedPortName) {
  const std::string csv = plain_csv_of(plain_design(Wiring::rail, 4));
  EXPECT_THAT(read_text(replaced(csv, "server2,0,", "server2,O,")).notes,
              has_note("'O' of server2"));
}

TEST(Miswiring, SwappedNicCablesAreThoseTwoNics) {
  for (const auto write : {+[](const Design& design) { return csv_of(design); }, plain_csv_of}) {
    const std::string rail = write(plain_design(Wiring::rail, 64));
    EXPECT_THAT(faults_in(with_ends_swapped(rail, "leaf1,5", "leaf2,5")),
                ElementsAre("wrong_rail NIC 41 (server5)", "wrong_rail NIC 42 (server5)"));
    // This swap stays on the same rail, but crosses to another group of leaves.
    EXPECT_THAT(faults_in(with_ends_swapped(rail, "leaf1,5", "leaf9,0")),
                ElementsAre("wrong_rail NIC 41 (server5)", "wrong_rail NIC 257 (server32)"));
    EXPECT_THAT(
        faults_in(with_ends_swapped(write(plain_design(Wiring::tor, 12)), "leaf0,31", "leaf1,0")),
        ElementsAre("wrong_rail NIC 31 (server3)", "wrong_rail NIC 32 (server4)"));
  }
}

TEST(Miswiring, CablesSwappedBetweenPlanesLeaveBothNicsOutOfAPlane) {
  const auto faults =
      faults_in(with_ends_swapped(csv_of(dual_plane()), "plane0-leaf0,0", "plane1-leaf0,1"));
  EXPECT_THAT(faults, ::testing::IsSupersetOf(
                          {"unreachable NIC 0 (server0)", "unreachable NIC 8 (server1)"}));
}

TEST(Miswiring, ADeletedNicRowKeepsEveryNumber) {
  const Design design = plain_design(Wiring::rail, 4);
  const Fabric fabric = read_text(without_row(csv_of(design), "server1,7,")).fabric;
  EXPECT_EQ(fabric.rail_of, build_fabric(design).rail_of);
  EXPECT_THAT(faults_of(fabric), ElementsAre("unreachable NIC 15 (server1)"));
  EXPECT_EQ(contents(read_text(csv_of(fabric)).fabric), contents(fabric));

  EXPECT_THAT(faults_in(without_row(plain_csv_of(design), "server1,2,")),
              ElementsAre("unreachable server1"));
  EXPECT_THAT(faults_in(without_row(csv_of(dual_plane()), "server1,3,")),
              ElementsAre("unreachable NIC 9 (server1)"));
}

TEST(Miswiring, UplinksThatAreMissingCrossedOrSlow) {
  Design design = plain_design(Wiring::rail, 4);
  design.leaf_uplinks = 32;
  const std::string csv = csv_of(design);
  EXPECT_THAT(faults_in(without_row(csv, "leaf3,10,")), ElementsAre("missing_uplinks leaf3"));
  EXPECT_THAT(faults_in(with_ends_swapped(csv, "spine0,1", "spine1,2")),
              ElementsAre("missing_uplinks leaf1", "missing_uplinks leaf2"));
  EXPECT_THAT(faults_in(replaced(csv, ",spine2,5,400000", ",spine2,5,200000")),
              ElementsAre("slow_link leaf5 port 6 to spine2 port 5"));
}

TEST(Miswiring, OnlyTheLeafThatIsCutOffIsUnreachable) {
  Design rail_spines = plain_design(Wiring::rail_only, 96);
  rail_spines.rail_spines = true;
  for (Design design :
       {rail_spines, plain_design(Wiring::rail, 96), plain_design(Wiring::tor, 96)}) {
    design.leaf_uplinks = 1;
    EXPECT_THAT(faults_in(without_row(csv_of(design), "leaf0,32,")),
                ElementsAre("missing_uplinks leaf0", "unreachable leaf0"));
  }
}

TEST(Miswiring, TwoRailsOnEveryLeafAreADesign) {
  std::string csv = "StartDevice,StartPort,EndDevice,EndPort\n";
  for (int nic = 0; nic < 4 * 4; ++nic) {
    csv += fmt::format("node{},{},leaf{},{}\n", nic / 4, nic % 4, nic % 4 / 2, nic);
  }
  const Fabric fabric = read_text(csv + "leaf0,99,spine,0\nleaf1,99,spine,1\n").fabric;
  EXPECT_THAT(fabric.rail_of, Each(::testing::Ne(Fabric::kNoRail)));
  EXPECT_THAT(faults_of(fabric), IsEmpty());
}

}  // namespace
}  // namespace fabricsim::topology
