// Bad input is refused with the file, the line, the key and the cause.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

using ::testing::HasSubstr;

const std::string kValid = "fabric:\n  servers: 2\nflows:\n  - {src: 0, dst: 8, size: 1MiB}\n";

// Adds each case's line to kValid, and expects the case's message. The line becomes line 5, or line
// 3 if it belongs under `fabric`.
void expect_refusals(std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [line, message] : cases) {
    const bool in_fabric = line.starts_with("  ") && !line.starts_with("  -");
    std::string yaml = kValid;
    yaml.insert(in_fabric ? yaml.find("flows") : yaml.size(), line + "\n");
    EXPECT_THAT(refusal(yaml),
                HasSubstr(fmt::format("test.yaml:{}: {}", in_fabric ? 3 : 5, message)));
  }
}

TEST(Refusals, OfModelsThatCannotRun) {
  expect_refusals({
      {"switch: {flow_control: credits, credits: 4kB}", "switch.credits: no full packet"},
      {"switch: {pfc: {pool: 1kB}}", "switch.pfc.pool: holds no full packet"},
      {"switch: {egress_reserve: 8MiB}", "switch.egress_reserve: the 8 ports"},
      {"switch: {weights: [1, 2]}", "switch.weights: expected 8 weights"},
      {"transport: {dcqcn: {cut_timer: 0us}}", "transport.dcqcn.cut_timer: "},
      {"transport: {hpcc: {telemetry: 1MiB}}", "transport.hpcc.telemetry: "},
      {"  - {src: 0, dst: 1, size: 1B, priority: 8}", "flows.1.priority: "},
  });
  EXPECT_THAT(refusal(kValid, {"transport.congestion_control=dcqcn", "switch.ecn.kmax=1kB"}),
              HasSubstr("switch.ecn.kmax: kmin (1600000 B) is above kmax"));
}

TEST(Refusals, OfFailures) {
  expect_refusals({
      {"failures: [{spine: 0}]", "failures.0.at: is missing"},
      {"failures: [{at: 1ms}]", "failures.0: give exactly one target"},
      {"failures: [{at: 1ms, leaf: 0, spine: 0}]", "failures.0: give exactly one target"},
      {"failures: [{at: 1ms, spine: 2}]",
       "failures.0.spine: there is no spine 2; valid numbers: 0 to 1"},
      {"failures: [{at: 1ms, leaf: 0, plane: 1}]", "failures.0.plane: there is no plane 1"},
      {"failures: [{at: 1ms, leaf: 0, repair_at: 1ms}]", "failures.0.repair_at: must be later"},
      {"failures: [{at: 1ms, link: leaf0}]", "failures.0.link: expected the names of its two ends"},
      {"failures: [{at: 1ms, link: [leaf0, leaf1]}]",
       "failures.0.link: no cable joins leaf0 to leaf1"},
      {"failures: [{at: 1ms, link: [leaf0, spin1]}]", "failures.0.link: 'spin1' is not the name"},
      {"failures: [{at: 1ms, link: [leaf0, spine1], cable: 1}]",
       "failures.0.cable: there is no cable 1"},
      {"failures: [{at: 1ms, switch: server0}]", "failures.0.switch: 'server0' is not the name"},
      {"failures: [{at: 1ms, cage: 16}]", "failures.0.cage: there is no NIC 16"},
      {"failures: [{at: 1ms, cage: 1, rate: 800Gbps}]", "failures.0.rate: is above the link's own"},
      {"failures: [{at: 1ms, leaf: 0, network: disks}]", "failures.0.network: there is no network"},
  });
}

TEST(Refusals, OfKeys) {
  ASSERT_EQ(refusal(kValid), "accepted");
  expect_refusals({
      {"switch: {pfc: {xof: 1B}}", "switch.pfc: unknown key 'xof'; valid keys: alpha, xoff, xon"},
      {"  servers: 3", "duplicate key 'servers', first given at test.yaml:2"},
      {"  Servers: 3", "duplicate key 'servers'"},
      {"  - {src: 0, dst: 1, size: 1B, when: 0us}", "flows.1: unknown key 'when'"},
      {"  - {src: 0, dst: 1}", "flows.1.size: is missing"},
      {"sweep: {seed: 3}", "sweep: unknown key 'seed'"},
      {"routing:", "routing: has no value"},
      {"routing: [ecmp]", "routing: expected one value"},
      {"routing: fastest", "routing: unknown value 'fastest'; valid values: ecmp, static"},
      {"profile: nvidia", "profile: unknown value 'nvidia'; valid values: "},
      {"switch: 64MiB", "switch: expected 'key: value' pairs"},
      {"jobs: {size: 1MiB}", "jobs: expected a list"},
      {"switch: {pfc: {xoff: 9kB, alpha: 1}}",
       "switch.pfc.xoff: give either this or switch.pfc.alpha"},
      {"switch: {pfc: {xon: 9kB}}", "switch.pfc.xon: goes with xoff"},
  });
}

TEST(Refusals, CutALongValueBetweenItsLetters) {
  const std::string start(59, 'x');
  EXPECT_THAT(refusal(kValid, {"routing=" + start + "\u00e9\u00e9"}),
              ::testing::HasSubstr("unknown value '" + start + "...'"));
}

TEST(Refusals, OfQuantities) {
  expect_refusals({
      {"  link: {rate: 400}", "fabric.link.rate: '400' has no unit"},
      {"  link: {rate: 400GBps}",
       "fabric.link.rate: '400GBps' has the wrong unit 'GBps' (b is bits, B is bytes)"},
      {"  link: {rate: 0Gbps}", "fabric.link.rate: '0Gbps' is out of range"},
      {"  link: {latency: 1MiB}", "fabric.link.latency: '1MiB' has the wrong unit"},
      {"  - {src: 0, dst: 1, size: 0B}", "flows.1.size: '0B' is out of range"},
      {"  - {src: 0, dst: 1, size: -4MiB}", "flows.1.size: '-4MiB' is out of range"},
      {"  - {src: 0, dst: 1, size: 99999999999TiB}",
       "flows.1.size: '99999999999TiB' is out of range"},
      {"seed: -1", "seed: '-1' is out of range"},
  });
}

TEST(Refusals, OfWhatTheFabricCannotDo) {
  expect_refusals({
      {"  - {src: 0, dst: 16, size: 1B}", "flows.1.dst: there is no NIC 16; valid NICs: 0 to 15"},
      {"  - {src: 3, dst: 3, size: 1B}", "flows.1.dst: NIC 3 cannot send to itself"},
      {"  - {src: 0, dst: 1, size: 1B, network: san}",
       "flows.1.network: there is no network 'san'"},
      {"switch: {pfc: {xoff: 1kB, xon: 2kB}}",
       "switch.pfc.xon: xon (2000 B) is above xoff (1000 B)"},
      {"switch: {pfc: {headroom: 65MiB}}", "switch.pfc.headroom: the 8 ports of spine0,"},
      {"switch: {buffer: 512KiB}", "switch.buffer: the 8 ports of spine0,"},
      {"switch: {pfc: {xoff: 64MiB}}", "switch.pfc.xoff: xoff (64 MiB) could never be reached"},
      {"  switch_ports: 3", "fabric.switch_ports: a leaf needs 2 down + 2 up = 4 ports"},
      {"  oversubscription: 3",
       "fabric.oversubscription: 2 downlinks of 400 Gb/s at 3:1 need 0.666667"},
      {"  spines: 3", "fabric.spines: a leaf's 2 uplinks cannot reach 3 spines"},
  });
}

TEST(Refusals, OfJobs) {
  expect_refusals({
      {"jobs: [{size: 1B, servers: 3}]", "jobs.0.servers: needs 3 servers, but 2"},
      {"jobs: [{size: 1B, placement: [0, 2]}]", "jobs.0.placement: there is no server 2"},
      {"jobs: [{size: 1B, placement: [1, 1]}]", "jobs.0.placement: server 1 is listed twice"},
      {"jobs: [{size: 1B, placement: [1], servers: 2}]",
       "jobs.0.servers: is 2, but placement lists 1"},
      {"jobs: [{size: 1B, rank_order: listed}]", "jobs.0.rank_order: 'listed' needs a list"},
      {"jobs: [{size: 1B, straggler: {rank: 16}}]", "jobs.0.straggler.rank: there is no rank 16"},
      {"jobs: [{size: 1B, name: a}, {size: 1B, name: a}]", "jobs.1.name: 'a' is taken"},
      {"jobs: [{size: 1B, name: caf\xe9}]", "jobs.0.name: expected one line of UTF-8"},
      {"jobs: [{size: 1B, steps: 1000000, compute: 100s}]", "jobs.0.steps: their compute adds up"},
  });
}

TEST(Refusals, OfOptionsNameTheOption) {
  EXPECT_THAT(refusal(kValid, {"fabric.wireing=tor"}),
              HasSubstr("--set 'fabric.wireing=tor': fabric: unknown key"));
  EXPECT_THAT(refusal(kValid, {"flows.2.size=1B"}), HasSubstr("flows: has no item '2'"));
  EXPECT_THAT(refusal(kValid, {"routing"}), HasSubstr("expected KEY=VALUE"));
  EXPECT_THAT(refusal(kValid, {"routing="}), HasSubstr("routing: has no value"));
  EXPECT_THAT(refusal(kValid, {"fabric.servers.n=1"}),
              HasSubstr("fabric.servers: is a single value"));
}

TEST(Refusals, OfWholeFiles) {
  EXPECT_THAT(refusal(""), HasSubstr("test.yaml:1: fabric.servers: is missing"));
  EXPECT_THAT(refusal("fabric: {servers: 2}"), HasSubstr("test.yaml:1: there is no traffic"));
  EXPECT_THAT(refusal(kValid + "---\nseed: 2"), HasSubstr("test.yaml:6: a second YAML document"));
  EXPECT_THAT(refusal("fabric:\n  servers: [2\n"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal("fabric:\n\tservers: 2\n"), HasSubstr("tab"));
  EXPECT_THAT(refusal(","), HasSubstr("not valid YAML"));
}

TEST(Refusals, PastTheLimits) {
  EXPECT_THAT(refusal("seed: 1\nrouting:\xC2\xA0"
                      "ecmp\nfabric: {}"),
              HasSubstr("no-break spaces"));
  EXPECT_THAT(refusal("```yaml\nseed: 1\n```\n"), HasSubstr("remove the lines with ```"));
  EXPECT_THAT(refusal("a: " + std::string(10'000, '[')), HasSubstr("nested more than 32 deep"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("alias"));
  EXPECT_THAT(refusal(kValid, {"fabric.servers=1000000"}),
              HasSubstr("8000000 NIC links; the limit is 1048576"));
  std::string doubling = "a0: &a0 " + std::string(100'000, 'x') + "\n";
  for (int level = 1; level < 25; ++level) {
    doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
  }
  EXPECT_THAT(refusal(doubling), HasSubstr("more than 4000000 values"));
}

}  // namespace
}  // namespace fabricsim::testing
