// The command `explain`, as a user meets it.
#include "sim/base/units.h"
#include "tests/tools/program.h"

namespace fabricsim::testing {
namespace {

class Explain : public Program {
 protected:
  void store(const std::string& scenario_and_options, int status = 0) const {
    std::ignore = output("fabricsim run -o r.h5 " + scenario_and_options, status);
  }
};

// Returns the kinds of an explanation's causes, without those that any run has some of.
std::string faults_in(const nlohmann::json& explanation) {
  std::string kinds;
  for (const auto& cause : explanation["causes"]) {
    const std::string kind = cause["kind"];
    if (kind != "latency" && kind != "window" && kind != "unexplained") kinds += kind + " ";
  }
  return kinds;
}

// Two steps, of which only the second meets a slow cable.
constexpr const char* kSlowSecondStep =
    "job.yaml --set 'failures=[{at: 200us, cage: 3, rate: 100Gbps}]' --set switch.pfc.alpha=1";

TEST_F(Explain, AddsUpToTheStepsOfTheRun) {
  const auto steps =
      json(std::string{"fabricsim run -o r.h5 "} + kSlowSecondStep)["jobs"][0]["step_ps"];
  const auto whole = json("fabricsim explain r.h5 --training-steps 1000000");
  const auto first = json("fabricsim explain r.h5 --step 0");
  const auto second = json("fabricsim explain r.h5 --job train --step 1");
  EXPECT_EQ(faults_in(first), "");
  EXPECT_EQ(second["actual_ps"], steps["max"]);
  EXPECT_EQ(whole["actual_ps"], first["actual_ps"].get<long>() + second["actual_ps"].get<long>());
  EXPECT_EQ(whole["causes"][0]["lost_ps"], second["causes"][0]["lost_ps"]);
  EXPECT_EQ(whole["causes"][0]["kind"], "failure");
  EXPECT_EQ(whole["detail"]["step"], 1);
  // The cable stays slow, so every later step is like the second.
  const double hours_a_step = second["lost_ps"].get<double>() / 3600e12;
  EXPECT_DOUBLE_EQ(whole["jobs"][0]["lost_gpu_hours"], hours_a_step * 1e6 * 8);
}

TEST_F(Explain, ProjectsAFlapAsIfItHadNotHappened) {
  const auto hours_with = [&](const std::string& options) {
    store("job.yaml --set jobs.0.steps=3 " + options);
    return json("fabricsim explain r.h5")["jobs"][0]["lost_gpu_hours"].get<double>();
  };
  const double healthy = hours_with("");
  EXPECT_NEAR(hours_with("--set 'failures=[{at: 250us, cage: 3, repair_at: 300us}]'"), healthy,
              0.01 * healthy);
}

TEST_F(Explain, HasTheIdealOfRunAndRanksItsSuggestionsByTheirRuns) {
  const auto job = json(
      "fabricsim run -o r.h5 job.yaml --set fabric.oversubscription=2 --set jobs.0.steps=1")["jobs"]
                                                                                            [0];
  const auto explanation = json("fabricsim explain r.h5 --try");
  EXPECT_EQ(explanation["ideal_ps"], job["ideal_ps"].get<long>() + (100_us + 2_us).count());
  ASSERT_GE(explanation["trials"].size(), 2U);
  long previous = 0;
  for (const auto& trial : explanation["trials"]) {
    EXPECT_EQ(trial["after_ps"], json(trial["command"])["jobs"][0]["step_ps"]["mean"]);
    EXPECT_LE(std::exchange(previous, trial["after_ps"].get<long>()), trial["after_ps"]);
  }
}

TEST_F(Explain, GivesEachNetworksFlowsTheirOwnTime) {
  write("two.yaml", R"(
fabric: {servers: 2, gpus_per_server: 1}
networks: {slow: {fabric: {gpus_per_server: 1, link: {rate: 10Gbps}}}}
flows: [{src: 0, dst: 1, size: 1MiB}, {src: 0, dst: 1, size: 1MiB, network: slow}]
)");
  const auto times = json("fabricsim run -o r.h5 two.yaml")["flow_ps"];
  const auto jobs = json("fabricsim explain r.h5")["jobs"];
  EXPECT_EQ(jobs[0]["actual_ps"], times["p50"]);
  EXPECT_EQ(jobs[1]["actual_ps"], times["max"]);
}

// A ring of four takes six turns, and each waits for the one before it.
TEST_F(Explain, TheCriticalPathIsAChainFromTheStragglerToTheEnd) {
  store("job.yaml --set jobs.0.straggler='{rank: 5, delay: 70us}' --set jobs.0.size=4KiB");
  const auto path = json("fabricsim explain r.h5 --step 0")["detail"]["critical_path"];
  EXPECT_EQ(path[0]["what"], "straggler");
  EXPECT_EQ(path[0]["src"], 5);
  EXPECT_EQ(path[0]["start_ps"], 100'000'000);
  EXPECT_EQ(path[0]["finish_ps"], 170'000'000);
  int turns = 0;
  for (std::size_t leg = 1; leg < path.size(); ++leg) {
    EXPECT_EQ(path[leg]["src"], path[leg - 1]["dst"]);
    EXPECT_GE(path[leg]["start_ps"], path[leg - 1]["finish_ps"]);
    turns += path[leg]["what"] == "data" ? 1 : 0;
  }
  EXPECT_GE(turns, 6);
}

TEST_F(Explain, ThePauseTreeLeadsFromTheIncastToItsVictim) {
  store("$EXAMPLES/incast-victim.yaml");
  const auto detail = json("fabricsim explain r.h5")["detail"];
  ASSERT_EQ(detail["victim_count"], 1);
  EXPECT_EQ(detail["victims"][0]["src"], 0);
  EXPECT_EQ(detail["victims"][0]["dst"], 17);
  const auto& tree = detail["pause_tree"];
  auto node = *std::ranges::find(tree, "server0 NIC 0 (to leaf0)",
                                 [](const auto& each) { return each["name"]; });
  for (const char* parent : {"leaf0 uplink 0 (to spine0)", "spine0 port 1 (to leaf1)",
                             "leaf1 port 0 (to server16 NIC 16)"}) {
    node = tree[node["parent"].get<int>()];
    EXPECT_EQ(node["name"], parent);
  }
  EXPECT_TRUE(node["parent"].is_null());
  EXPECT_THAT(output("fabricsim explain r.h5"), HasSubstr("It stalled 1 flow that never crossed"));
}

TEST_F(Explain, ADeadlockComesFirstAndItsSuggestionCanBePasted) {
  store("$EXAMPLES/deadlock.yaml", 3);
  const auto cause = json("fabricsim explain r.h5")["causes"][0];
  EXPECT_EQ(cause["kind"], "deadlock");
  EXPECT_THAT(cause["where"], HasSubstr(" -> "));
  for (const auto& suggestion : cause["suggestions"]) {
    store("$EXAMPLES/deadlock.yaml " + suggestion["options"].get<std::string>());
  }
}

TEST_F(Explain, BlamesEachNetworkAndJobByItsOwnKeys) {
  write("two.yaml", R"(
fabric: {servers: 4, gpus_per_server: 1}
networks: {slow: {routing: spray, fabric: {wiring: tor, gpus_per_server: 4, leaf_downlinks: 4, oversubscription: 4}}}
jobs:
  - {name: fine, size: 4MiB}
  - {name: "it's slow", size: 4MiB, group: same-rank, network: slow}
)");
  store("two.yaml");
  EXPECT_EQ(faults_in(json("fabricsim explain r.h5 --job fine")), "");
  const auto cause = json("fabricsim explain r.h5")["causes"][0];
  EXPECT_EQ(cause["job"], "it's slow");
  EXPECT_THAT(cause["where"], HasSubstr("slow/"));
  store("two.yaml " + cause["suggestions"][0]["options"].get<std::string>());
  EXPECT_EQ(faults_in(json("fabricsim explain r.h5")), "");
}

// In this example, the place at which oversubscription costs most is another job's.
TEST_F(Explain, TheHeadlineGivesItsJobsOwnCause) {
  store("$EXAMPLES/storage-convergence.yaml");
  const auto headline = json("fabricsim explain r.h5")["headline"];
  EXPECT_EQ(headline, json("fabricsim explain r.h5 --job train-shared")["headline"]);
  EXPECT_THAT(headline, HasSubstr("oversubscription"));
}

TEST_F(Explain, SpreadsACheckpointOverAllStorageServers) {
  write("save.yaml", R"(
routing: static
fabric: {wiring: tor, servers: 4, gpus_per_server: 1, leaf_downlinks: 4, storage: {servers: 4}}
jobs: [{pattern: checkpoint, size: 4MiB, storage: 2}]
)");
  store("save.yaml");
  const auto cause = json("fabricsim explain r.h5")["causes"][0];
  EXPECT_EQ(cause["kind"], "incast");
  store("save.yaml " + cause["suggestions"][0]["options"].get<std::string>());
  EXPECT_EQ(faults_in(json("fabricsim explain r.h5")), "");
}

TEST_F(Explain, ShowsThePeaksThatAMeanHides) {
  store("job.yaml --set jobs.0.size=8MiB --set jobs.0.compute=300us");
  const auto links = json("fabricsim explain r.h5")["utilisation"][0];
  EXPECT_EQ(links["links"], "NIC to leaf");
  // A ring of four sends 1.5 times its size.
  const double sending_us = 1.5 * 8 * 1024 * 1024 / 4096 * 0.08356;
  EXPECT_NEAR(links["mean"], sending_us / (sending_us + 300), 0.02);
  ASSERT_GE(links["peaks"].size(), 3U);
  EXPECT_GT(links["peaks"][1]["all_links"], 0.97);
  EXPECT_LT(links["peaks"].back()["all_links"], 0.8);
}

TEST_F(Explain, NeverCallsARunWithoutARecordHealthy) {
  const auto digest = json(std::string{"fabricsim run "} + kSlowSecondStep)["digest"];
  EXPECT_EQ(json(std::string{"fabricsim run -o r.h5 "} + kSlowSecondStep)["digest"], digest);
  store(std::string{kSlowSecondStep} + " --set record_causes=false");
  const auto explanation = json("fabricsim explain r.h5");
  EXPECT_TRUE(explanation["causes"].is_null());
  EXPECT_THAT(explanation["headline"], HasSubstr("no record of causes"));
  EXPECT_EQ(explanation["jobs"][0]["steps"], 2);
}

TEST_F(Explain, RefusesWhatIsNotThere) {
  store("job.yaml");
  expect_failure("fabricsim explain r.h5 --job other", 2, "valid jobs: train");
  expect_failure("fabricsim explain r.h5 --step 2", 2, "valid steps: 0 to 1");
  expect_failure("head -c 9000 r.h5 > cut.h5; fabricsim explain cut.h5", 2, "is damaged");
  expect_failure("h5mkgrp other.h5 /data; fabricsim explain other.h5", 2, "not a fabricsim result");
  expect_failure("fabricsim explain job.yaml", 2, "not a fabricsim result");
  std::ignore = output("fabricsim sweep job.yaml -o study");
  expect_failure("fabricsim explain study", 2, "is a folder");
  expect_failure("fabricsim explain study/study.h5", 2, "holds a study");
}

}  // namespace
}  // namespace fabricsim::testing
