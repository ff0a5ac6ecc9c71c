// Tests the reading of valid scenarios: quantities, YAML, layers and sweeps.
#include <gmock/gmock.h>

#include "scenarios/schema/keys.h"
#include "scenarios/schema/sweep_plan.h"
#include "sim/base/input_error.h"
#include "tests/support/process.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::scenarios {
namespace {

using testing::document;
using ::testing::HasSubstr;
using testing::scenario;
using ::testing::ThrowsMessage;

const std::string kSmallest = "fabric: {servers: 2}\njobs: [{size: 1MiB}]\n";

TEST(Quantities, AreReadExactly) {
  EXPECT_EQ(parse_bytes("8MB"), 8'000'000_B);
  EXPECT_EQ(parse_bytes("1.5 KiB"), 1536_B);
  EXPECT_EQ(parse_bytes("16mib"), 16_MiB);
  EXPECT_EQ(parse_bytes("1e3KB"), 1'000'000_B);
  EXPECT_EQ(parse_time("0.000001ms"), 1_ns);
  EXPECT_EQ(parse_time("2\u00a0\u00b5s"), 2_us);
  EXPECT_EQ(parse_rate("1.6Tbps"), 1600_Gbps);
  EXPECT_EQ(parse_rate("400gbps"), 400_Gbps);
  EXPECT_EQ(parse_rate("50GB/s"), 400_Gbps);
  EXPECT_EQ(parse_rate("50Gb/s"), 50_Gbps);
  EXPECT_EQ(parse_cable("0.1km"), 505_ns);
  EXPECT_EQ(parse_real("1/8"), 0.125);
  EXPECT_EQ(parse_real("20%"), 0.2);
  EXPECT_TRUE(parse_integer("010") == 10);
  EXPECT_EQ(parse_ratio("1.5").down * 2, parse_ratio("1.5").up * 3);
  EXPECT_EQ(parse_ratio("1 : 2").up, 2);
}

TEST(Quantities, ThatAreAmbiguousOrInexactAreRefused) {
  for (const char* text :
       {"8Mb", "8mb", "8", "1,5MB", "0.5B", "MB", "", "1e99B", "8MB8", "0x10B", "nanB"}) {
    EXPECT_THROW(parse_bytes(text), BadValue) << text;
  }
  for (const char* text : {"400GBps", "400GBPS", "400G", "400us"}) {
    EXPECT_THROW(parse_rate(text), BadValue) << text;
  }
  for (const char* text : {"0", "2:0", "-2:1", "2:1:1", "2/1"}) {
    EXPECT_THROW(parse_ratio(text), BadValue) << text;
  }
  for (const char* text : {"1.5", "1.000", "1,000", "0x10"}) {
    EXPECT_THROW(parse_integer(text), BadValue) << text;
  }
}

TEST(Layers, LaterOnesWin) {
  const auto ack_every = [](const std::string& more, const testing::Sets& sets) {
    return scenario(kSmallest + more, sets).networks[0].model.transport.ack_every;
  };
  EXPECT_EQ(ack_every("", {}), 64);
  EXPECT_EQ(ack_every("profile: htsim", {}), 1);
  EXPECT_EQ(ack_every("profile: [htsim, roce]", {}), 64);
  EXPECT_EQ(ack_every("profile: htsim\ntransport: {ack_every: 2}", {}), 2);
  EXPECT_EQ(ack_every("transport: {ack_every: 2}", {"transport.ack_every=3", "profile=htsim"}), 3);
}

TEST(Layers, AnAlternativeDisplacesAnEarlierOne) {
  EXPECT_EQ(scenario("fabric: {servers: 2, oversubscription: 2}", {"fabric.leaf_uplinks=4"})
                .networks[0]
                .design.leaf_uplinks,
            4);
  EXPECT_FALSE(scenario("fabric: {servers: 2, leaf_uplinks: 4}", {"fabric.oversubscription=2:1"})
                   .networks[0]
                   .design.leaf_uplinks);
  const Scenario dynamic = scenario(kSmallest + "profile: htsim\nswitch: {pfc: {alpha: 1}}");
  EXPECT_FALSE(dynamic.networks[0].model.switches.pfc.xoff);
  EXPECT_EQ(dynamic.resolved.find("switch.pfc.xon"), nullptr);
}

TEST(Yaml, AnchorsAndMergeKeysCopy) {
  const Scenario read = scenario(
      "fabric: {servers: 2}\njobs:\n- &a {size: 1MiB, steps: 3}\n- {<<: *a, steps: 4}\n- *a",
      {"jobs.2.size=2MiB"});
  EXPECT_EQ(read.jobs[0].request.size, 1_MiB);
  EXPECT_EQ(read.jobs[1].request.size, 1_MiB);
  EXPECT_EQ(read.jobs[1].pace.steps, 4);
  EXPECT_EQ(read.jobs[2].request.size, 2_MiB);
}

TEST(Yaml, AFileAsPeopleSaveItReadsLikeACleanOne) {
  const testing::Scratch folder;
  const auto resolved = [&](const std::string& bytes) {
    folder.write("s.yaml", bytes);
    return to_yaml(read_scenario(read_yaml_file(folder.path() / "s.yaml")).resolved);
  };
  const std::string clean = "fabric:\n  servers: 2\njobs:\n  - size: 1MiB\n";
  std::string utf16 = "\xff\xfe";
  for (const char letter : clean) utf16 += {letter, '\0'};
  for (const std::string& variant :
       {"\xef\xbb\xbf" + clean, utf16, "---\n" + clean + "...\n",
        clean + "switch:\n  # buffer: 1MiB\n\n",
        std::string{"fabric:\r\n  servers: 2\r\njobs:\r\n  - size: 1MiB"},
        std::string{"fabric:\r  servers: 2\rjobs:\r  - size: 1MiB\r"},
        std::string{"Fabric:\n  SERVERS: 2  \njobs:\n  - Size: \"1MiB\"\n"}}) {
    EXPECT_EQ(resolved(variant), resolved(clean)) << variant;
  }
}

TEST(Yaml, ResolvedTextQuotesRatiosAndKeepsNames) {
  for (const std::string name : {"null", "a: b #c", "'\"\\", " x ", "~", "\u00e9"}) {
    Value with_name = document(kSmallest);
    with_name.find("jobs.0")->put("name", Value::scalar(name, {}));
    const std::string text = to_yaml(read_scenario(with_name).resolved);
    EXPECT_THAT(text, HasSubstr("oversubscription: \"1:1\""));
    EXPECT_EQ(scenario(text).jobs[0].name, name);
  }
}

TEST(SweepPlan, VariesTheFilesKeysAndThoseOfTheCommandLine) {
  const SweepPlan plan{
      document(
          kSmallest +
              "seed: 7\nsweep: {vary: {routing: [ecmp, static], jobs.0.steps: [1, 2]}, seeds: 3}",
          {"fabric.oversubscription=4"}),
      {parse_vary_option("jobs.0.steps=5,6,7"),
       parse_vary_option("fabric.oversubscription=1:1,2:1")},
      {}};
  EXPECT_EQ(plan.points(), 12);
  EXPECT_EQ(plan.seeds(), 3);
  const Scenario last = plan.scenario(11, 2);
  EXPECT_EQ(last.resolved.find("routing")->text, "static");
  EXPECT_EQ(last.networks[0].design.oversubscription.down, 2);
  EXPECT_EQ(last.jobs[0].pace.steps, 7);
  EXPECT_EQ(last.run.seed, 9);
  EXPECT_EQ(last.resolved.find("seed")->text, "9");
}

TEST(SweepPlan, TakesASetKeyOutOfTheFilesGrid) {
  const SweepPlan plan{
      document(kSmallest + "sweep: {vary: {routing: [ecmp, static]}}", {"routing=spray"}), {}, {}};
  EXPECT_EQ(plan.points(), 1);
  EXPECT_EQ(plan.scenario(0, 0).resolved.find("routing")->text, "spray");
}

TEST(SweepPlan, RefusesAVariedProfileThatTheFileMasks) {
  const auto plan = [](const std::string& more) {
    return SweepPlan{document(kSmallest + more), {parse_vary_option("profile=roce,htsim")}, {}}
        .points();
  };
  EXPECT_EQ(plan("transport: {mtu: 1024}"), 2);
  EXPECT_THAT([&] { plan("transport: {header: 70B}"); },
              ThrowsMessage<InputError>(HasSubstr("test.yaml:3: transport.header: masks")));
}

TEST(ReferencePage, IsUpToDate) {
  EXPECT_EQ(testing::read_file(FABRICSIM_SOURCE_DIR "/docs/reference/scenario-reference.md"),
            reference_page())
      << "run: build/release/fabricsim keys > docs/reference/scenario-reference.md";
}

}  // namespace
}  // namespace fabricsim::scenarios
