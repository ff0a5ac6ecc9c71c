// One cause is planted at a random place, and `explain` must find it. What is expected comes from
// the planting, and what a suggestion gains from a second run.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <functional>

#include "sim/base/random.h"
#include "sim/base/text_file.h"
#include "tests/support/process.h"
#include "tests/support/scenario_text.h"
#include "tools/store/result_file.h"
#include "tools/summary/explain/explanation.h"

namespace fabricsim::testing {
namespace {

constexpr int kCases = 40;

constexpr int kFirstSeed = 2000;

class Dice {
 public:
  explicit Dice(int seed) : random_{static_cast<std::uint64_t>(seed), Purpose::jitter, {7}} {}
  int below(int bound) { return static_cast<int>(random_.below(bound)); }
  std::string any(const std::vector<std::string>& choices) {
    return choices[below(choices.size())];
  }

 private:
  RandomStream random_;
};

struct Planted {
  std::string yaml;
  // The place must contain one of these.
  std::vector<std::string> places;
};

struct Explained {
  scenarios::Outcome outcome;
  tools::Explanation explanation;
};

using Reader = scenarios::Scenario (*)(const std::string&, const Sets&);

Explained run_and_explain(const std::string& yaml, const Sets& sets = {}, Reader read = scenario) {
  const Scratch folder;
  const scenarios::Scenario typed = read(yaml, sets);
  scenarios::Outcome outcome = execute(make_plan(typed));
  tools::write_result_file(folder.path() / "r.h5", tables_of(outcome), tools::Fsync::skip);
  return {std::move(outcome), tools::explain(folder.path() / "r.h5")};
}

// 16 servers with two NICs each, on four leaves.
std::string ring_fabric(const std::string& ratio, const std::string& more) {
  return fmt::format(
      "fabric: {{wiring: tor, servers: 16, gpus_per_server: 2, leaf_downlinks: 8, "
      "oversubscription: {}, {}}}\n",
      ratio, more);
}

std::string ring_job(Dice& dice, const std::string& routing, const std::string& more = "",
                     const std::string& ratio = "1") {
  return fmt::format(
      "routing: {}\n{}jobs: [{{group: same-rank, size: {}, rank_order: shuffled, {}}}]\n", routing,
      ring_fabric(ratio, ""), dice.any({"8MiB", "16MiB"}), more);
}

// A planted case cannot take DCQCN, which leaves such congested links idle and so is a cause
// itself.
std::string any_switch(Dice& dice, const std::string& control = "hpcc") {
  return dice.any({"", "switch: {pfc: {xoff: 60KiB}}\n", "profile: infiniband\n",
                   "transport: {congestion_control: " + control + "}\n"});
}

// All hosts of one leaf send, each to another leaf.
std::vector<Write> exodus(int leaf, int hosts, int leaves) {
  std::vector<Write> writes;
  writes.reserve(hosts);
  for (int host = 0; host < hosts; ++host) {
    writes.push_back({(leaf * hosts) + host, ((leaf + 1 + host) % leaves * hosts) + host, 4_MiB});
  }
  return writes;
}

Planted plant_oversubscription(Dice& dice) {
  const int leaf = dice.below(9);
  return {fmt::format("routing: {}\n", dice.any({"static", "spray", "adaptive"})) +
              any_switch(dice) + clos(9, 8, 2 << dice.below(2)) + flows(exodus(leaf, 8, 9)),
          {fmt::format("uplinks of leaf{}", leaf)}};
}

// The hash picks the place: the links between switches that carried most.
Planted plant_collision(Dice& dice) {
  return {any_switch(dice) +
              (dice.below(2) == 0
                   ? "routing: ecmp\n" + clos(9, 8, 8) + flows(exodus(dice.below(9), 8, 9))
                   : "routing: ecmp\nnccl: {channels: 1}\n" + ring_fabric("1", "") +
                         "jobs: [{group: same-rank, size: 16MiB, rank_order: shuffled, algorithm: "
                         "ring}]"),
          {}};
}

std::vector<std::string> busiest_links(const sim::Results& results) {
  const auto joins_switches = [&](const sim::PortRecord& port) {
    return !results.node_names[port.node].starts_with("server") &&
           !results.node_names[port.peer].starts_with("server");
  };
  Bytes most;
  for (const sim::PortRecord& port : results.ports) {
    if (joins_switches(port)) most = std::max(most, port.counters.tx_bytes);
  }
  std::vector<std::string> names;
  for (const sim::PortRecord& port : results.ports) {
    if (!joins_switches(port) || port.counters.tx_bytes.real() < 0.95 * most.real()) continue;
    const std::string& node = results.node_names[port.node];
    const std::string& peer = results.node_names[port.peer];
    names.push_back(node.starts_with("leaf")
                        ? fmt::format("{} uplink {} (to {})", node, port.port - 8, peer)
                        : fmt::format("{} port {} (to {})", node, port.port, peer));
  }
  return names;
}

Planted plant_incast(Dice& dice) {
  const int target = dice.below(32);
  return {
      fmt::format("routing: {}\njobs: [{{pattern: incast, size: 2MiB, target: {}, senders: {}}}]\n",
                  dice.any({"static", "spray", "ecmp"}), target, 4 + dice.below(12)) +
          any_switch(dice) + clos(4, 8, 8),
      {fmt::format("NIC {})", target)}};
}

// A short flow joins a long incast by the victim's uplink, which is twice as fast as they.
Planted plant_victim(Dice& dice) {
  const int near = 16 * dice.below(2);
  const int far = 16 - near;
  const int target = dice.below(16);
  std::vector<Write> writes{{near, far + ((target + 1) % 16), 16_MiB},
                            {near + 1 + dice.below(15), far + target, 1_MiB}};
  for (int sender = 2, last = 10 + dice.below(6); sender <= last; ++sender) {
    writes.push_back({far + ((target + sender) % 16), far + target, 1_MiB});
  }
  return {
      dice.any({"switch: {pfc: {xoff: 60KiB}}\n", "profile: htsim\n", "profile: infiniband\n"}) +
          "fabric: {wiring: tor, servers: 32, gpus_per_server: 1, leaf_downlinks: 16, "
          "leaf_uplinks: 1, uplink: {rate: 800Gbps}}\n" +
          flows(writes),
      {fmt::format("NIC {})", far + target)}};
}

std::vector<std::string> link_names(int leaf, int spine) {
  return {fmt::format("leaf{} uplink {} ", leaf, spine),
          fmt::format("spine{} port {} ", spine, leaf)};
}

Planted plant_failure(Dice& dice) {
  const std::string yaml = ring_job(dice, dice.any({"static", "spray"})) +
                           fmt::format("failures:\n- at: {}us\n  ", 20 + dice.below(150));
  const int nic = dice.below(32);
  const int spine = dice.below(4);
  switch (dice.below(4)) {
    case 0:
      return {yaml + fmt::format("spine: {}", spine), {fmt::format("spine{}", spine)}};
    case 1:
      return {yaml + fmt::format("link: [leaf{}, spine{}]\n  rate: 100Gbps", nic / 8, spine),
              link_names(nic / 8, spine)};
    case 2:
      return {yaml + fmt::format("stuck_nic: {}\n  repair_at: 600us", nic),
              {fmt::format("NIC {})", nic), fmt::format("NIC {} ", nic)}};
    default:
      return {yaml + fmt::format("cage: {}\n  repair_at: 400us", nic),
              {fmt::format("NIC {})", nic), fmt::format("NIC {} ", nic)}};
  }
}

Planted plant_straggler(Dice& dice) {
  const int rank = dice.below(32);
  const std::vector<std::string> place{fmt::format("rank {} ", rank)};
  if (dice.below(3) == 0) {
    return {fmt::format("fabric: {{servers: 8, gpus_per_server: 4}}\njobs: [{{model: {{layers: 2, "
                        "hidden: 256, sequence: 256}}, parallel: {{tensor: 2, pipeline: 2}}, "
                        "teraflops: 5, straggler: {{rank: {}, factor: 2}}}}]",
                        rank),
            place};
  }
  return {ring_job(dice, "static",
                   fmt::format("compute: 200us, steps: 2, straggler: {{rank: {}, {}}}", rank,
                               dice.any({"delay: 100us", "delay: 1ms", "factor: 3"}))),
          place};
}

// Timeouts stay the smaller cause, with a short timer and rates at which a resend seldom fails too.
Planted plant_loss(Dice& dice) {
  const int nic = dice.below(32);
  const bool is_selective = dice.below(2) == 0;
  const double percent = (is_selective ? 3 : 0.5) * (1 + (dice.below(100) / 100.0));
  return {ring_job(dice, "static") +
              fmt::format("transport: {{recovery: {}, first_timeout: 50us}}\nfailures: [{{at: 0us, "
                          "cage: {}, loss: {}%}}]",
                          is_selective ? "selective" : "go-back-n", nic, percent),
          {fmt::format("NIC {})", nic), fmt::format("NIC {} ", nic)}};
}

// A scheme that slows senders far below what the links could carry. It has no one place.
Planted plant_throttling(Dice& dice) {
  if (dice.below(4) == 0) {
    return {
        "routing: static\ntransport: {congestion_control: dcqcn-paper}\nswitch: {ecn: {kmin: 5KiB, "
        "kmax: 20KiB, pmax: 1}}\n" +
            ring_fabric("2", "") +
            "jobs: [{group: same-rank, size: 16MiB, rank_order: shuffled, warmup: 0}]",
        {""}};
  }
  return {ring_job(dice, "static", "warmup: 0") +
              fmt::format("transport: {{congestion_control: hpcc, hpcc: {{target: {}%}}}}",
                          20 + dice.below(25)),
          {""}};
}

// Rings of `size`, with further keys for the fabric.
std::string plain_rings(const std::string& size, const std::string& fabric_keys = "") {
  return fmt::format(
      "routing: static\n{}jobs: [{{group: same-rank, size: {}, rank_order: shuffled, algorithm: "
      "ring}}]\n",
      ring_fabric("1", fabric_keys), size);
}

// No later packet shows the loss of a message's only packet.
Planted plant_timeout(Dice& dice) {
  const int nic = dice.below(32);
  return {
      plain_rings(dice.any({"16KiB", "32KiB"})) +
          fmt::format("failures: [{{at: 0us, cage: {}, loss: {}}}]", nic, dice.any({"15%", "20%"})),
      {fmt::format("NIC {})", nic), fmt::format("NIC {} ", nic)}};
}

Planted plant_latency(Dice& dice) {
  const int kilometres = 2 + dice.below(9);
  return {plain_rings(dice.any({"64KiB", "1MiB", "4MiB"}),
                      fmt::format("uplink: {{length: {}km}}", kilometres)),
          {"spine"}};
}

// Too few credits on every link, or too small a buffer for the long ones.
Planted plant_window(Dice& dice) {
  if (dice.below(2) == 0) {
    return {plain_rings("8MiB") +
                fmt::format("profile: infiniband\nswitch: {{credits: {}KiB}}", 16 + dice.below(17)),
            {""}};
  }
  const std::string buffer = dice.any({"16KiB", "32KiB"});
  return {plain_rings("4MiB", fmt::format("uplink: {{length: {}km}}", 1 + dice.below(2))) +
              fmt::format("nccl: {{buffer: {}}}", buffer),
          {"spine"}};
}

std::string any_large_call(Dice& dice) {
  const std::string size = dice.any({"32MiB", "64MiB"});
  return fmt::format("size: {}, collective: {}", size,
                     dice.any({"allreduce", "allgather", "alltoall"}));
}

Planted plant_shared_scale_up(Dice& dice) {
  const int server = dice.below(4);
  return {fmt::format("fabric: {{servers: 4}}\njobs: [{{name: a, placement: [{0}], {1}}}, {{name: "
                      "b, placement: [{0}], {1}}}]",
                      server, any_large_call(dice)),
          {fmt::format("server{}", server)}};
}

// Two servers of different racks, for a job that one rack could hold.
Planted plant_placement(Dice& dice) {
  const int first = dice.below(4);
  const int second = 4 + dice.below(4);
  return {fmt::format("profile: gb200\nfabric: {{servers: 8, scale_up: {{servers: 4}}}}\njobs: "
                      "[{{placement: [{}, {}], {}}}]",
                      first, second, any_large_call(dice)),
          {fmt::format("server{}", first), fmt::format("server{}", second)}};
}

// Returns the share of the blamed time that the first suggestion wins back.
double recovered_share(const std::string& yaml, const Explained& first, Reader read) {
  const tools::Cause& cause = first.explanation.causes.front();
  const scenarios::Scenario changed = read(yaml, cause.suggestions.at(0).sets);
  const auto total_of = [](const scenarios::Outcome& outcome) {
    Time sum;
    for (const scenarios::JobOutcome& job : outcome.jobs) sum += job.step_times.at(0);
    return outcome.jobs.size() > 1 ? sum : outcome.results.end;
  };
  const scenarios::Outcome after = execute(make_plan(changed));
  return after.results.completed()
             ? (total_of(first.outcome) - total_of(after)).real() / cause.lost.real()
             : 0;
}

void expect_accepted(const std::string& yaml, const std::vector<tools::Cause>& causes) {
  for (const tools::Cause& cause : causes) {
    for (const tools::Suggestion& suggestion : cause.suggestions) {
      const scenarios::Scenario changed = scenario(yaml, suggestion.sets);
      EXPECT_NO_THROW(make_plan(changed)) << yaml << suggestion.options();
    }
  }
}

void expect_found(const std::string& kind, const std::function<Planted(Dice&)>& plant,
                  Reader read = scenario) {
  int found = 0;
  int recovered = 0;
  std::string misses;
  for (int seed = kFirstSeed; seed < kFirstSeed + kCases; ++seed) {
    Dice dice{seed};
    Planted planted = plant(dice);
    planted.yaml = fmt::format("seed: {}\n{}\n", seed, planted.yaml);
    const Explained result = run_and_explain(planted.yaml, {}, read);
    if (planted.places.empty()) planted.places = busiest_links(result.outcome.results);
    const std::vector<tools::Cause>& causes = result.explanation.causes;
    Time sum;
    for (const tools::Cause& cause : causes) sum += cause.lost;
    EXPECT_EQ(sum, result.explanation.actual - result.explanation.ideal);
    if (causes.empty() || causes[0].kind != kind ||
        std::ranges::none_of(planted.places, [&](const std::string& place) {
          return causes[0].where.find(place) != std::string::npos;
        })) {
      misses += planted.yaml + result.explanation.headline + "\n\n";
      continue;
    }
    ++found;
    expect_accepted(planted.yaml, causes);
    const double share = recovered_share(planted.yaml, result, read);
    recovered += share > 0.5 ? 1 : 0;
    if (share <= 0.5) misses += fmt::format("{}wins back {:.2f}\n\n", planted.yaml, share);
  }
  fmt::print("{}: first and placed in {} of {} cases; the suggestion wins most back in {}\n{}",
             kind, found, kCases, recovered, misses);
  EXPECT_GE(found, 0.95 * kCases);
  EXPECT_GE(recovered, 0.95 * found);
}

TEST(Planted, Oversubscription) { expect_found("oversubscription", plant_oversubscription); }
TEST(Planted, EcmpCollision) { expect_found("ecmp_collision", plant_collision); }
TEST(Planted, Incast) { expect_found("incast", plant_incast); }
TEST(Planted, PfcVictim) { expect_found("pfc_victim", plant_victim); }
TEST(Planted, Failure) { expect_found("failure", plant_failure); }
TEST(Planted, CongestionControl) { expect_found("congestion_control", plant_throttling); }
TEST(Planted, Timeout) { expect_found("timeout", plant_timeout); }
TEST(Planted, Latency) { expect_found("latency", plant_latency); }
TEST(Planted, Window) { expect_found("window", plant_window); }
TEST(Planted, ScaleUp) { expect_found("scale_up", plant_shared_scale_up); }
TEST(Planted, Placement) { expect_found("placement", plant_placement); }
// These three use GPUs that take no time: see docs/guide/explain.md.
TEST(Planted, Straggler) { expect_found("straggler", plant_straggler, ideal_scenario); }
TEST(Planted, Loss) { expect_found("loss", plant_loss, ideal_scenario); }

// Such a run still loses time to its hops, which the ideal leaves out.
TEST(Planted, AHealthyRunBlamesNoFaultOfTheFabric) {
  for (int seed = kFirstSeed; seed < kFirstSeed + (2 * kCases); ++seed) {
    Dice dice{seed};
    const std::string yaml = fmt::format(
        "seed: {}\n{}{}\njobs: [{{{}}}]", seed, any_switch(dice, "dcqcn"),
        dice.any({"fabric: {servers: 8, gpus_per_server: 4, pxn: true}",
                  "fabric: {servers: 8, gpus_per_server: 4, planes: 2, pxn: true}",
                  "routing: static\nfabric: {servers: 8, gpus_per_server: 4, leaf_downlinks: 4, "
                  "pxn: true}",
                  "routing: spray\nfabric: {wiring: tor, servers: 8, gpus_per_server: 4, "
                  "leaf_downlinks: 8}"}),
        dice.any({"size: 16MiB", "size: 8MiB, group: same-rank, steps: 2, compute: 50us",
                  "size: 16KiB, protocol: ll", "size: 8MiB, algorithm: tree",
                  "size: 8MiB, algorithm: halving-doubling", "size: 8MiB, collective: alltoall",
                  "size: 16MiB, collective: allgather", "size: 4MiB, collective: broadcast",
                  "pattern: permutation, size: 4MiB",
                  ("model: {layers: 2, hidden: 512, sequence: 256}, parallel: {tensor: 4, "
                   "pipeline: 2}, teraflops: 50")}));
    const tools::Explanation explanation = run_and_explain(yaml, {}, ideal_scenario).explanation;
    for (const tools::Cause& cause : explanation.causes) {
      EXPECT_TRUE(is_among(cause.kind, "latency window unexplained")) << yaml << "\n" << cause.kind;
    }
  }
}

// The ratio costs what a twin with even balancing shows, and takes no blame at 1:1.
TEST(Planted, TheRatioAndTheHashEachTakeWhatTheirTwinsShow) {
  for (int seed = 0; seed < 6; ++seed) {
    Dice dice{seed};
    const std::string yaml = fmt::format("seed: {}\n", seed) +
                             ring_job(dice, "ecmp", "algorithm: ring, compute: 100us", "4");
    SCOPED_TRACE(yaml);
    const double even = run(yaml, {"routing=spray"}).results.end.real();
    const double ideal =
        run(yaml, {"routing=spray", "fabric.oversubscription=1"}).results.end.real();
    const tools::Explanation explanation = run_and_explain(yaml).explanation;
    const double lost = explanation.actual.real() - ideal;
    EXPECT_LE(explanation.ideal.real(), ideal);
    const auto ratio =
        std::ranges::find(explanation.causes, "oversubscription", &tools::Cause::kind);
    ASSERT_NE(ratio, explanation.causes.end());
    EXPECT_NEAR(ratio->lost.real(), even - ideal, 0.15 * lost);
    EXPECT_EQ(
        std::ranges::count(run_and_explain(yaml, {"fabric.oversubscription=1"}).explanation.causes,
                           "oversubscription", &tools::Cause::kind),
        0);
  }
}

}  // namespace
}  // namespace fabricsim::testing
