// What must hold for any scenario, checked on small random ones of the plain model.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/support/compare_tables.h"
#include "tests/support/scenario_text.h"
#include "tests/validation/scenario_draw.h"

namespace fabricsim::testing {
namespace {

RC_GTEST_PROP(AnyScenario, GivesOneDigestUnderBothExecutorsAndFromItsResolvedText, ()) {
  const Draw draw;
  const sim::Results results = draw.run().results;
  assert_executors_agree(draw, results);
  RC_ASSERT(digest(draw.run().results) == digest(results));
  RC_ASSERT(digest(run(to_yaml(scenario(draw.yaml, draw.sets).resolved)).results) ==
            digest(results));
}

RC_GTEST_PROP(AnyScenario, ThatRunsOutOfTimeEndsAlikeUnderBothExecutors, ()) {
  Draw draw;
  draw.set("time_limit", {fmt::format("{}ns", between(1, 60'000))});
  const sim::Results results = draw.run().results;
  assert_executors_agree(draw, results);
  RC_ASSERT(results.totals.delivered <= results.totals.sent);
  RC_ASSERT(results.completed() || results.failure.starts_with("the time limit"));
}

// A failure that does nothing still needs the full model.
RC_GTEST_PROP(AnyScenario, StoresTheSameTablesInThePlainAndTheFullModel, ()) {
  Draw draw;
  const scenarios::Outcome plain = draw.run();
  draw.set("failures", {"[{at: 0us, leaf: 0, loss: 0}]"});
  const scenarios::Outcome full = draw.run();
  RC_ASSERT(plain.results.used_plain_model[0]);
  RC_ASSERT(!full.results.used_plain_model[0]);
  RC_ASSERT(digest(full.results) == digest(plain.results));
  RC_ASSERT(first_difference(plain, full) == std::string{});
}

// The latencies are small, so that the bound on the links is the one that counts.
RC_GTEST_PROP(AnyCollective, IsNoFasterThanItsBoundWithOrWithoutPxn, ()) {
  Draw draw;
  std::erase_if(draw.sets, [](const std::string& set) {
    return set.starts_with("jobs") || set.starts_with("flows") || set.starts_with("nccl=");
  });
  draw.set("fabric", {"{wiring: rail, link: {latency: 20ns}}"});
  draw.set("nccl", {"{launch_latency: 0ns, slice_latency: 0ns, proxy_latency: 0ns}"});
  draw.set("jobs.0", {fmt::format("{{size: {}kB, protocol: simple, gpus_per_server: {}}}",
                                  between(1, 600), between(1, draw.gpus))});
  draw.set("jobs.0.group", {"all", "all", "same-rank"});
  draw.set("jobs.0.skew", {"0", "1.5"});
  for (const char* collective : {"allreduce", "allgather", "reducescatter", "alltoall", "broadcast",
                                 "sendrecv", "reduce", "gather", "scatter"}) {
    for (const char* pxn : {"true", "false"}) {
      Sets sets = draw.sets;
      sets.insert(sets.end(), {fmt::format("jobs.0.collective={}", collective),
                               fmt::format("fabric.pxn={}", pxn), "record_causes=false"});
      RC_LOG() << to_inline_yaml(document(draw.yaml, sets)) << '\n';
      const scenarios::Outcome outcome = run(draw.yaml, sets);
      RC_ASSERT(collective_time(outcome) >= collective_of(outcome.jobs[0]).ideal);
    }
  }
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
  const scenarios::NetworkSpec network = scenario(draw.yaml, draw.sets).networks[0];
  const topology::Design& design = network.design;
  const scenarios::Outcome outcome = draw.run();
  for (const sim::FlowRecord& flow : outcome.results.flows) {
    // An aggregation node is inside a switch, so its flows have fewer links.
    const bool joins_servers =
        std::cmp_less(std::max(flow.source, flow.destination), draw.servers * draw.nics_per_server);
    if (flow.switch_hops == 0 || !joins_servers) continue;
    const Rate narrowest =
        flow.switch_hops > 1
            ? std::min(design.nic_link.rate, design.uplink.rate * network.plan.queue_pairs)
            : design.nic_link.rate;
    const Time round_trip =
        (design.nic_link.latency * 4) + (design.uplink.latency * 2 * (flow.switch_hops - 1));
    RC_ASSERT(flow_time(flow) >
              transmit_time(flow.bytes, narrowest * design.planes * (design.dual_tor ? 2 : 1)) +
                  round_trip);
  }
  for (const sim::PortRecord& port : outcome.results.ports) {
    RC_ASSERT(transmit_time(port.counters.tx_bytes, port.rate) <= outcome.results.end);
  }
  for (const scenarios::JobOutcome& job : outcome.jobs) {
    for (const Time time : job.collective_times) {
      RC_ASSERT(time >= (job.collective ? job.collective->ideal : Time{}));
    }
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
