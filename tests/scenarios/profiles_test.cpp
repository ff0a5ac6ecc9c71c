// Tests how network, switch and server profiles combine across the layers of a scenario.
#include "scenarios/schema/profiles.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "scenarios/schema/sweep_plan.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* kFourServers = "fabric: {servers: 4}\njobs: [{size: 1MiB}]\n";

std::string setting_in(const scenarios::Scenario& typed, std::string_view key) {
  const scenarios::Value* const value = typed.resolved.find(key);
  return value == nullptr ? "unset" : to_inline_yaml(*value);
}

std::string profiles_of(const std::string& line, const Sets& sets = {}) {
  return setting_in(scenario(kFourServers + line, sets), "profile");
}

TEST(ProfileKinds, ALaterOneReplacesOnlyItsOwnKind) {
  EXPECT_EQ(profiles_of(""), "[roce, h100]");
  EXPECT_EQ(profiles_of("profile: a100", {"profile=infiniband"}), "[a100, infiniband]");
  EXPECT_EQ(profiles_of("profile: [infiniband, a100]", {"profile=gb200", "profile=ROCE"}),
            "[roce, gb200]");
  // An A100's NVLink switch cannot reduce, whatever profile came before.
  EXPECT_EQ(
      setting_in(scenario(kFourServers, {"profile=[h100, a100]"}), "fabric.scale_up.reduction"),
      "unset");
  const scenarios::Scenario chip =
      scenario(kFourServers + std::string{"profile: tomahawk5"}, {"profile=roce"});
  EXPECT_EQ(setting_in(chip, "switch.latency"), "700ns");
  const scenarios::Scenario other =
      scenario(kFourServers + std::string{"networks: {back: {profile: a100}}"},
               {"networks.back={profile: infiniband}"});
  EXPECT_EQ(setting_in(other, "networks.back.profile"), "[a100, infiniband]");
}

TEST(ProfileKinds, ASwitchBringsItsNetworkUnlessAnotherIsNamed) {
  EXPECT_EQ(profiles_of("profile: quantum2"), "[infiniband, h100, quantum2]");
  const scenarios::Scenario roce =
      scenario(kFourServers + std::string{"profile: [infiniband, quantum2]"}, {"profile=roce"});
  EXPECT_EQ(setting_in(roce, "switch.flow_control"), "pfc");
}

TEST(ProfileKinds, AFabricFromIbnetdiscoverIsInfiniband) {
  const std::string file =
      "fabric.file=" FABRICSIM_SOURCE_DIR "/tests/fuzz/inputs/ibnetdiscover/good.txt";
  EXPECT_EQ(setting_in(scenario("seed: 1", {file}), "switch.flow_control"), "credits");
  EXPECT_EQ(setting_in(scenario("profile: roce", {file}), "switch.flow_control"), "pfc");
}

TEST(ProfileKinds, SetIsRefusedWhereTheFileMasksADifference) {
  const std::string masked = kFourServers + std::string{"routing: ecmp"};
  EXPECT_THAT(refusal(masked, {"profile=infiniband"}),
              HasSubstr("test.yaml:3: routing: masks routing"));
  EXPECT_EQ(refusal(masked, {"profile=infiniband", "routing=ecmp"}), "accepted");
  EXPECT_EQ(refusal(masked, {"profile=a100"}), "accepted");
  EXPECT_THAT(
      refusal(kFourServers + std::string{"switch: {pfc: {xoff: 60KiB}}"}, {"profile=tomahawk5"}),
      HasSubstr("switch.pfc.xoff: masks switch.pfc.alpha"));
}

TEST(ProfileKinds, TheStarterTakesEveryProfile) {
  for (const std::string_view name : scenarios::profile_names()) {
    EXPECT_EQ(refusal(example("starter.yaml"), {fmt::format("profile={}", name)}), "accepted");
  }
}

TEST(ProfileKinds, ASweepOverNetworksKeepsTheServer) {
  const std::string yaml =
      kFourServers + std::string{"profile: a100\nsweep: {vary: {profile: [roce, infiniband]}}"};
  EXPECT_EQ(setting_in(scenarios::SweepPlan{document(yaml), {}, 1}.scenario(1, 0), "profile"),
            "[a100, infiniband]");
  EXPECT_EQ(
      setting_in(scenarios::SweepPlan{document(yaml, {"profile=gb200"}), {}, 1}.scenario(1, 0),
                 "profile"),
      "[gb200, infiniband]");
  EXPECT_EQ((scenarios::SweepPlan{document(yaml, {"profile=infiniband"}), {}, 1}.points()), 1);
}

}  // namespace
}  // namespace fabricsim::testing
