// A run that reuses steps must give what simulating all of them gives.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "tests/validation/scenario_draw.h"

namespace fabricsim::testing {
namespace {

constexpr const char* kEqualSteps = R"(
fabric: {wiring: tor, servers: 4, gpus_per_server: 2, leaf_downlinks: 2, oversubscription: 2}
switch: {pfc: {xoff: 20KiB}}
jobs: [{size: 1MiB, group: same-rank, steps: 9, compute: 100us, start: 1ms}]
)";

sim::Execution without_reuse() {
  sim::Execution execution;
  execution.reuses_steps = false;
  return execution;
}

RC_GTEST_PROP(StepReuse, KeepsEveryResult, ()) {
  Draw draw;
  std::erase_if(draw.sets, [](const std::string& each) {
    return each.starts_with("flows.") || each.starts_with("jobs.");
  });
  between(0, 4) == 4 ? draw.draw_model("jobs.0") : draw.draw_collective("jobs.0");
  draw.set("jobs.0.steps", {"8", "11"});
  draw.set("jobs.0",
           {"{compute: 1ms}", "{compute: 2us, start: 30ms}", "{barrier_latency: 101ns}",
            "{compute: 200us, straggler: {delay: 7us}, protocol: ll128, algorithm: ring}"});
  draw.set("switch", {"{flow_control: pfc}", "{flow_control: credits}", "{egress_reserve: 9kB}"});
  const scenarios::Outcome reused = draw.run();
  RC_CLASSIFY(reused.steps_reused > 0, "reused");
  if (reused.steps_reused == 0) return;
  const scenarios::Outcome whole = draw.run(without_reuse());
  RC_ASSERT(digest(reused.results) == digest(whole.results));
  RC_ASSERT(reused.jobs[0].collective_times == whole.jobs[0].collective_times);
  RC_ASSERT(reused.jobs[0].sent.messages == whole.jobs[0].sent.messages);
  RC_ASSERT(reused.results.steps.back().times.start == whole.results.steps.back().times.start);
  checked_findings(reused.results);

  const sim::Series& series = reused.results.series;
  const std::size_t ports = reused.results.ports.size();
  RC_ASSERT(series.bin_width == whole.results.series.bin_width);
  for (std::size_t port = 0; port < ports; ++port) {
    sim::PortCounters sum;
    for (std::size_t cell = port; cell < series.tx_bytes.size(); cell += ports) {
      RC_ASSERT(series.tx_bytes[cell] >= 0 && series.paused_ps[cell] >= 0);
      sum.tx_bytes += Bytes{series.tx_bytes[cell]};
      sum.paused += Time{series.paused_ps[cell]};
      sum.peak_queue = std::max(sum.peak_queue, Bytes{series.queue_bytes[cell]});
    }
    const sim::PortCounters& expected = whole.results.ports[port].counters;
    RC_ASSERT(sum.tx_bytes == expected.tx_bytes);
    RC_ASSERT(sum.paused == expected.paused);
    RC_ASSERT(sum.peak_queue == expected.peak_queue);
  }
}

TEST(StepReuse, PutsEachStepsBytesWhereASimulationDoes) {
  const scenarios::Outcome reused = run_ideal(kEqualSteps, {"series_cells=5000"});
  const sim::Series whole =
      run_ideal(kEqualSteps, {"series_cells=5000"}, without_reuse()).results.series;
  EXPECT_EQ(reused.steps_reused, 7);
  const sim::Series& series = reused.results.series;
  ASSERT_EQ(series.bins, whole.bins);
  // Only a bin of the one step, a quarter as wide, can be split wrongly.
  const double bin_bytes = bytes_in(whole.bin_width, 400_Gbps).real();
  for (std::size_t cell = 0; cell < whole.tx_bytes.size(); ++cell) {
    EXPECT_NEAR(series.tx_bytes[cell], whole.tx_bytes[cell], bin_bytes / 4) << cell;
    EXPECT_GE(series.queue_bytes[cell], whole.queue_bytes[cell]) << cell;
  }
}

TEST(StepReuse, IsOffWhereStepsCanDiffer) {
  for (const Sets& sets : std::vector<Sets>{
           {"jobs.0.jitter=1us"},
           {"routing=spray"},
           {"transport.congestion_control=dcqcn"},
           {"fabric.link.loss=0.01%"},
           {"failures=[{at: 1s, spine: 0}]"},
           {"flows=[{src: 0, dst: 7, size: 1B, start: 2ms}]"},
           {"jobs.1={size: 1KiB}"},
           {"transport.queue_pairs=5"},
           {"time_limit=2ms"},
           // The last ACKs are still on their way when the next step sends.
           {"jobs.0.compute=0us", "nccl.launch_latency=0us", "nccl.slice_latency=0us"}}) {
    EXPECT_EQ(run_ideal(kEqualSteps, sets).steps_reused, 0) << sets[0];
  }
  EXPECT_EQ(run_ideal(kEqualSteps, {}, sim::Engine::reference).steps_reused, 0);
  EXPECT_EQ(run_ideal(kEqualSteps, {}, without_reuse()).steps_reused, 0);
}

}  // namespace
}  // namespace fabricsim::testing
