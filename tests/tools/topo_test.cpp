// `topo` and `size`, against counts that follow from the designs by arithmetic.
#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;

void expect_fields(const nlohmann::json& actual, const std::string& expected) {
  const auto fields = nlohmann::json::parse(expected);
  for (const auto& [key, value] : fields.items()) EXPECT_EQ(actual.at(key), value) << key;
}

TEST_F(Program, TopoCountsTheDualPlaneHall) {
  expect_fields(json("fabricsim topo $EXAMPLES/dual-plane.yaml"), R"({
    "servers": 1620, "gpus": 6480, "planes": 2, "leaves": 240, "spines": 108, "super_spines": 0,
    "nic_links": 12960, "leaf_spine_links": 12960, "uplink_Tbps": 5184, "bisection_Tbps": 2592,
    "cables": 25920, "transceivers": 51840, "oversubscription": 1, "miswired": [],
    "unused_ports": {"leaf": 20, "spine": 8, "super_spine": null},
    "cabinets": {"units": 15, "spine_cabinets_per_plane": 3,
                 "nic_links_per_unit_and_plane": {"min": 432, "max": 432},
                 "links_per_unit_and_cabinet": {"min": 144, "max": 144}}})");
  EXPECT_THAT(output("fabricsim topo $EXAMPLES/dual-plane.yaml"),
              AllOf(HasSubstr("120 a plane"), HasSubstr("2592 a plane"), HasSubstr("432 NIC links"),
                    HasSubstr("144 links")));
}

TEST_F(Program, TopoMultipliesRatiosAlongAPath) {
  const std::string topo = "fabricsim topo $EXAMPLES/three-tier-24k.yaml";
  expect_fields(json(topo), R"({"gpus": 24576, "leaves": 768, "spines": 768, "super_spines": 512,
    "spine_super_spine_links": 24576, "end_to_end_oversubscription": 1, "bisection_Tbps": 4915.2})");
  expect_fields(
      json(topo + " --set 'fabric={leaf_downlinks: 48, oversubscription: 3, pod_oversubscription: "
                  "2, super_spines: 128}'"),
      R"({"oversubscription": 3, "pod_oversubscription": 2, "end_to_end_oversubscription": 6, "bisection_Tbps": 819.2})");
}

TEST_F(Program, TopoWeighsLinksByRateAndCountsOpticsByLength) {
  const std::string topo = "fabricsim topo $EXAMPLES/mixed-links.yaml";
  expect_fields(json(topo), R"({"oversubscription": 3, "cables": 416, "transceivers": 64})");
  expect_fields(json(topo + " --set fabric.wiring=rail"),
                R"({"oversubscription": 3, "transceivers": 832})");
}

TEST_F(Program, TopoShowsRailOnlyAndEachNetwork) {
  expect_fields(json("fabricsim topo $EXAMPLES/rail-only.yaml"),
                R"({"leaves": 8, "spines": 0, "oversubscription": null, "miswired": []})");
  const auto superpod = json("fabricsim topo $EXAMPLES/superpod.yaml");
  expect_fields(superpod,
                R"({"leaves": 8, "spines": 4, "nic_links": 256, "leaf_spine_links": 256})");
  expect_fields(superpod["networks"]["storage"],
                R"({"servers": 32, "storage_servers": 8, "oversubscription": 2})");
  expect_fields(json("fabricsim topo $EXAMPLES/superpod.yaml --network management"),
                R"({"nic_links": 33, "oversubscription": 1.6})");
}

TEST_F(Program, TopoNamesSwappedCables) {
  const auto faults = json("fabricsim topo $EXAMPLES/cabling.yaml")["miswired"];
  ASSERT_EQ(faults.size(), 2);
  for (const auto& fault : faults) {
    EXPECT_EQ(fault["kind"], "wrong_rail");
    EXPECT_THAT(fault["where"].get<std::string>(), HasSubstr("gpu03"));
  }
}

TEST_F(Program, AnExportedCablingListRunsToTheSameDigest) {
  for (const char* design :
       {"wiring: tor", "wiring: rail, planes: 2, spines: 1", "wiring: rail-only, rail_spines: true",
        "leaves_per_pod: 2, scale_up: {servers: 2}, storage: {servers: 1}"}) {
    const std::string traffic =
        "\njobs: [{size: 1MiB, rank_order: shuffled}]\nflows: [{src: 0, dst: 9, size: 1MiB}]\n";
    write("design.yaml",
          std::string{"fabric: {servers: 6, gpus_per_server: 2, leaf_downlinks: 2, "} + design +
              "}" + traffic);
    write("read.yaml", "fabric: {file: cables.csv}" + traffic);
    write("cables.csv", output("fabricsim topo design.yaml --format csv"));
    EXPECT_EQ(json("cd / && fabricsim run $OLDPWD/read.yaml")["digest"],
              json("fabricsim run design.yaml")["digest"])
        << design;
  }
  expect_failure("fabricsim run read.yaml -o cables.csv", 2, "is an input of this run");
  expect_failure("fabricsim topo read.yaml --set fabric.file=none.csv", 2,
                 "fabric.file: there is no file none.csv");
  EXPECT_THAT(shell("fabricsim topo read.yaml --set fabric.servers=3").err,
              HasSubstr("fabric.servers has no effect"));
}

TEST_F(Program, ExportsKeepNamesAsText) {
  write("cables.csv",
        "StartDevice,StartPort,EndDevice,EndPort\n\"gpu<1> "
        "\"\"a\"\"\\\",1,leaf0,1\ngpu2,1,leaf0,2\n");
  write("read.yaml", "fabric: {file: cables.csv}");
  EXPECT_THAT(output("fabricsim topo read.yaml --format dot"),
              HasSubstr(R"([label="gpu<1> \"a\"\\"])"));
  EXPECT_THAT(output("fabricsim topo read.yaml --format graphml"),
              HasSubstr(R"(>gpu&lt;1&gt; &quot;a&quot;\<)"));
  EXPECT_THAT(output("fabricsim topo read.yaml --format slurm"), HasSubstr("gpu_1___a__"));
}

TEST_F(Program, ExportsListEveryNodeAndCable) {
  const std::string topo = "fabricsim topo job.yaml --format ";
  EXPECT_EQ(output(topo + "dot | grep -c -e --"), "16\n");
  EXPECT_EQ(output(topo + "graphml | grep -c '<node '"), "10\n");
  EXPECT_THAT(output(topo + "nics"), HasSubstr("\n5,2,server2,-1,leaf2\n"));
  EXPECT_EQ(output(topo + "slurm --set fabric.wiring=rail | grep -v '^#'"),
            "SwitchName=leaf0 Nodes=server0,server1\nSwitchName=leaf2 "
            "Nodes=server2,server3\nSwitchName=spine0 Switches=leaf0,leaf2\n");
}

const std::string kUplinks =
    "fabricsim size uplinks --headroom 20% --survive 1 --uplink 400Gbps --downlinks 48x100Gbps "
    "--peak ";

TEST_F(Program, SizeUplinksWorksFromThePeak) {
  expect_fields(json(kUplinks + "1.4Tbps"),
                R"({"spines": 6, "oversubscription": 2, "needed_Tbps": 1.68})");
  EXPECT_THAT(
      output(kUplinks + "1.4Tbps"),
      ContainsRegex("4 .* 1.2 Tb/s .* fail\n +5 .* 1.6 Tb/s .* fail\n +6 .* 2 Tb/s +2:1 +pass"));
  expect_fields(json(kUplinks + "1.4Tbps --local 30%"), R"({"spines": 4, "oversubscription": 3})");
  expect_fields(json(kUplinks + "1Tbps"), R"({"spines": 4})");  // Exactly three, and a spare.
  expect_fields(json(kUplinks + "1.4Tbps --synchronized"),
                R"({"spines": 12, "oversubscription": 1})");
  EXPECT_THAT(output(kUplinks + "1.4Tbps --synchronized"),
              AllOf(HasSubstr("every NIC at once"), HasSubstr("take 13")));
  expect_failure(kUplinks + "5Tbps", 2, "the most that fits is 4.8 Tb/s");
  expect_failure(kUplinks + "1.4", 2, "--peak: '1.4' has no unit");
}

TEST_F(Program, SizeFabricSaysWhenAThirdTierIsNeeded) {
  const auto tiers = [&](const std::string& options) {
    return json("fabricsim size fabric --radix 64 --gpus " + options)["tiers"];
  };
  EXPECT_EQ(tiers("2048"), 2);
  EXPECT_EQ(tiers("2049"), 3);
  EXPECT_EQ(tiers("8192 --port-rate 800Gbps --nic-rate 400Gbps"), 2);
  EXPECT_EQ(tiers("8193 --port-rate 800Gbps --nic-rate 400Gbps"), 3);
  expect_failure("fabricsim size fabric --radix 64 --gpus 65537", 2, "32 x 32 x 64 = 65536");
}

// The rows of NVIDIA's DGX SuperPOD reference architectures.
TEST_F(Program, SizeFabricAgreesWithTheSuperPodTables) {
  for (const auto& [gpus, leaves, spines, cores] : {std::array{256, 8, 4, 0},
                                                    {512, 16, 8, 0},
                                                    {768, 24, 16, 0},
                                                    {1024, 32, 16, 0},
                                                    {2048, 64, 32, 0},
                                                    {4096, 128, 128, 64},
                                                    {8192, 256, 256, 128},
                                                    {16384, 512, 512, 256}}) {
    const nlohmann::json expected{{"leaves", leaves}, {"spines", spines}, {"super_spines", cores}};
    expect_fields(json("fabricsim size fabric --radix 64 --gpus " + std::to_string(gpus)),
                  expected.dump());
  }
}

TEST_F(Program, SizeFabricWritesAScenarioThatHasItsCountsAndRuns) {
  for (const char* demand : {"12 --radix 16", "100 --radix 16", "128 --radix 16", "200 --radix 15",
                             "1000 --radix 8 --port-rate 800Gbps --nic-rate 400Gbps"}) {
    const auto sized = json(std::string{"fabricsim size fabric -o sized.yaml --gpus "} + demand);
    const auto built = json("fabricsim topo sized.yaml");
    for (const char* key : {"leaves", "spines", "super_spines"}) {
      EXPECT_EQ(built[key], sized[key]) << demand;
    }
    EXPECT_EQ(built["gpus"], std::stoi(demand));
    EXPECT_LE(built["end_to_end_oversubscription"], 1);
    EXPECT_EQ(json("fabricsim run sized.yaml --set jobs.0.size=1KiB")["completed"], true);
  }
}

}  // namespace
}  // namespace fabricsim::testing
