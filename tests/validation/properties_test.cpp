// What must hold for any scenario, checked on small random ones that draw every option together.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/draws.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

// Shrinks toward the first.
std::string any_of(const std::vector<std::string>& choices) {
  return choices[between(0, static_cast<int>(choices.size()) - 1)];
}

struct Draw {
  std::string yaml;
  Sets sets;
  int servers = between(2, 7);
  int gpus = between(1, 3);

  void set(const std::string& key, const std::vector<std::string>& choices) {
    sets.push_back(key + "=" + any_of(choices));
  }

  void draw_fabric() {
    const int uplinks = between(1, 4);
    yaml = fmt::format("seed: {}\nfabric: {{servers: {}, gpus_per_server: {}, rail_spines: true",
                       between(0, 1000), servers, gpus);
    yaml += fmt::format(", leaf_downlinks: {}, leaf_uplinks: {}}}\n", between(1, 5), uplinks);
    set("fabric.wiring", {"rail", "tor", "rail-only"});
    const bool rail_only = sets.back().ends_with("only");
    if (!rail_only && between(0, 2) == 2) {
      set("fabric", {"{leaves_per_pod: 2}", "{leaves_per_pod: 2, pod_oversubscription: 2}"});
    } else {
      set("fabric.spines", {std::to_string(between(1, uplinks))});
    }
    if (!rail_only) set("fabric.pxn", {"false", "true"});
    set("fabric.planes", {"1", "1", "2"});
    set("fabric.scale_up",
        {"{servers: 1}", "{servers: 2, latency: 30ns}", "{servers: 3, rate: 20GB/s}"});
    set("fabric.link",
        {"{rate: 400Gbps}", "{rate: 56Gbps, latency: 333ns}", "{latency: 7ns}", "{latency: 90us}"});
    set("fabric.uplink", {"{rate: 400Gbps}", "{rate: 100Gbps, latency: 1us}", "{latency: 20ns}"});
    set("routing", {"ecmp", "static"});
  }

  void draw_switch() {
    set("profile", {"roce", "htsim"});
    set("switch.pfc", {"{alpha: 0.125}", "{alpha: 0.0002}", "{xoff: 9kB, xon: 5kB}",
                       "{xoff: 1B, xon: 1B}", "{xoff: 50kB, response_time: 400ns}"});
    set("switch.latency", {"0ns", "600ns"});
    set("switch.release", {"end", "start"});
    set("switch.ack_class", {"data", "priority"});
    set("switch.buffer", {"1GiB"});
    set("transport.mtu", {"4096", "1000"});
    set("transport.ack_every", {"64", "1", "3"});
    set("series_cells", {"5000", "1"});
  }

  void draw_traffic() {
    const int nics = servers * gpus;
    const int flows = between(0, 8);
    for (int flow = 0; flow < flows; ++flow) {
      const int destination = between(0, 1) * between(0, nics - 1);
      const int source = (destination + between(1, nics - 1)) % nics;
      const int size = between(1, 300'000);
      sets.push_back(fmt::format("flows.{}={{src: {}, dst: {}, size: {}B, start: {}ns}}", flow,
                                 source, destination, size, 500 * between(0, 3)));
    }
    for (int job = 0, jobs = between(flows == 0 ? 1 : 0, 2); job < jobs; ++job) {
      const std::string at = fmt::format("jobs.{}", job);
      set(at + ".size", {fmt::format("{}B", between(1, 200'000))});
      set(at + ".group", {"all", "same-rank"});
      set(at + ".rank_order", {"topology", "shuffled"});
      set(at, {"{steps: 1}", "{steps: 2, compute: 10ms, jitter: 3us}",
               "{steps: 2, barrier_latency: 101ns}"});
      if (job == 0)
        set(at, {"{servers: all}",
                 fmt::format("{{servers: {}, placement: random}}", between(1, servers))});
    }
    set("nccl", {"{buffer: 4MiB}", "{buffer: 16KiB, slice_latency: 0ns, launch_latency: 0ns}",
                 "{channels: 3}"});
  }

  Draw() {
    draw_fabric();
    draw_switch();
    draw_traffic();
  }

  [[nodiscard]] scenarios::Outcome run(sim::Engine engine = sim::Engine::windows) const {
    RC_LOG() << to_yaml(document(yaml, sets));
    return testing::run(yaml, sets, engine);
  }
};

void assert_executors_agree(const Draw& draw, const sim::Results& fast) {
  const sim::Results plain = draw.run(sim::Engine::reference).results;
  RC_ASSERT(digest(fast) == digest(plain));
  RC_ASSERT(fast.failure == plain.failure);
  RC_ASSERT(fast.series.paused_ps == plain.series.paused_ps);
  RC_ASSERT(fast.series.queue_bytes == plain.series.queue_bytes);
}

RC_GTEST_PROP(AnyScenario, GivesOneDigestUnderBothExecutorsAndFromItsResolvedText, ()) {
  const Draw draw;
  const sim::Results results = draw.run().results;
  assert_executors_agree(draw, results);
  RC_ASSERT(digest(draw.run().results) == digest(results));
  RC_ASSERT(digest(run(to_yaml(scenario(draw.yaml, draw.sets).resolved)).results) ==
            digest(results));
}

RC_GTEST_PROP(AnyScenario, ThatDropsOrRunsOutOfTimeEndsAlikeUnderBothExecutors, ()) {
  Draw draw;
  draw.set("switch.pfc.headroom", {"0B", "5kB", "1MB"});
  draw.set("time_limit", {"1s", fmt::format("{}ns", between(1, 60'000))});
  const sim::Results results = draw.run().results;
  assert_executors_agree(draw, results);
  RC_ASSERT(results.totals.delivered <= results.totals.sent);
  RC_ASSERT(!results.completed() || results.totals.delivered == results.totals.sent);
  RC_ASSERT(results.failure.find("deadlock") == std::string::npos);
}

RC_GTEST_PROP(AnyScenario, ConservesBytesAndDropsNothing, ()) {
  const Draw draw;
  const scenarios::Outcome outcome = draw.run();
  const sim::Results& results = outcome.results;
  RC_ASSERT(results.failure == std::string{});
  RC_ASSERT(results.totals.drops == 0);
  Bytes through_nics;
  Bytes through_spines;
  for (const sim::FlowRecord& flow : results.flows) {
    if (flow.switch_hops > 0) through_nics += flow.bytes;
    if (flow.switch_hops > 1) through_spines += flow.bytes;
  }
  RC_ASSERT(results.totals.sent == through_nics);
  RC_ASSERT(results.totals.delivered == through_nics);
  RC_ASSERT(results.totals.through_spines == through_spines);
  for (std::size_t port = 0; port < results.ports.size(); ++port) {
    sim::PortCounters sum;
    for (std::size_t cell = port; cell < results.series.tx_bytes.size();
         cell += results.ports.size()) {
      sum.tx_bytes += Bytes{results.series.tx_bytes[cell]};
      sum.paused += Time{results.series.paused_ps[cell]};
    }
    RC_ASSERT(sum.tx_bytes == results.ports[port].counters.tx_bytes);
    RC_ASSERT(sum.paused == results.ports[port].counters.paused);
  }
}

RC_GTEST_PROP(AnyScenario, IsNoFasterThanItsLinks, ()) {
  const Draw draw;
  const topology::Design design = scenario(draw.yaml, draw.sets).networks[0].design;
  const scenarios::Outcome outcome = draw.run();
  for (const sim::FlowRecord& flow : outcome.results.flows) {
    if (flow.switch_hops == 0) continue;
    const Rate narrowest = flow.switch_hops > 1 ? std::min(design.nic_link.rate, design.uplink.rate)
                                                : design.nic_link.rate;
    const Time round_trip =
        (design.nic_link.latency * 4) + (design.uplink.latency * 2 * (flow.switch_hops - 1));
    RC_ASSERT(flow_time(flow) > transmit_time(flow.bytes, narrowest * design.planes) + round_trip);
  }
  for (const sim::PortRecord& port : outcome.results.ports) {
    RC_ASSERT(transmit_time(port.counters.tx_bytes, port.rate) <= outcome.results.end);
  }
  for (const scenarios::JobOutcome& job : outcome.jobs) {
    for (const Time time : job.collective_times) RC_ASSERT(time >= job.ideal);
  }
}

// The shared pool is all but gone, so everything rests on the headroom.
RC_GTEST_PROP(ComputedHeadroom, NeverDropsEvenWithNoSharedBufferToSpare, ()) {
  Draw draw;
  std::erase_if(draw.sets, [](const std::string& set) { return set.starts_with("switch.pfc="); });
  draw.set("switch.pfc", {"{alpha: 1000}", "{alpha: 0.5, response_time: 400ns}"});
  draw.sets.emplace_back("switch.buffer=1B");
  const std::string message = refusal(draw.yaml, draw.sets);
  draw.sets.back() = "switch.buffer=" + message.substr(message.rfind("least ") + 6);
  const sim::Results results = draw.run().results;
  RC_ASSERT(results.totals.drops == 0);
  RC_ASSERT(results.completed());
}

}  // namespace
}  // namespace fabricsim::testing
