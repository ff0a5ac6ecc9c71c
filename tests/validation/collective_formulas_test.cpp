// Collectives against closed forms.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>

#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

const std::string kJob = "fabric: {servers: 4}\njobs: [{size: 1MiB}]";
constexpr double kNicGBps = 50.0 * 4096 / 4178;

double busbw(const scenarios::Outcome& outcome) {
  const scenarios::JobOutcome& job = outcome.jobs.at(0);
  const auto ranks = static_cast<double>(job.ranks);
  return 2 * (ranks - 1) / ranks * collective_of(job).call.request.size.real() /
         collective_time(outcome).real() * 1000;
}

TEST(Ring, EachNicSendsTwiceNMinusOneOverNOfItsShare) {
  for (const auto& [group, expected] :
       {std::pair{"same-rank", 1_MiB * 2 * 3 / 4}, std::pair{"all", 1_MiB / 8 * 2 * 31 / 32}}) {
    const scenarios::Outcome outcome =
        run_ideal(kJob, {fmt::format("jobs.0.group={}", group), "jobs.0.steps=3"});
    std::map<sim::NicId, Bytes> sent;
    for (const sim::FlowRecord& flow : outcome.results.flows) sent[flow.source] += flow.bytes;
    EXPECT_EQ(sent.size(), 32);
    for (const auto& [nic, bytes] : sent) EXPECT_EQ(bytes, expected * 3) << group << " " << nic;
    EXPECT_EQ(outcome.results.totals.sent, expected * 3 * 32);
    EXPECT_EQ(outcome.jobs[0].bytes_per_nic, expected);
    EXPECT_EQ(outcome.results.flows.size(), 64);  // Queue pairs persist across steps.
  }
}

TEST(Ring, ALargeSameRankAllReduceOnRailsNearsLineRate) {
  const double reached = busbw(
      run_ideal(kJob, {"jobs.0.group=same-rank", "jobs.0.size=64MiB", "fabric.gpus_per_server=2"}));
  EXPECT_GE(reached, 47);
  EXPECT_LE(reached, kNicGBps);
}

TEST(Ring, OneServerIsBoundByNvlink) {
  const scenarios::Outcome outcome = run_ideal(kJob, {"fabric.servers=1", "jobs.0.size=1GiB"});
  EXPECT_THAT(busbw(outcome), ::testing::AllOf(::testing::Gt(0.99 * 367), ::testing::Le(367)));
  EXPECT_EQ(outcome.results.totals.sent, 0_B);
}

TEST(Ring, SeveralServersReachTheLesserOfNvlinkAndTheirNics) {
  for (const double nvlink : {100.0, 367.0, 900.0}) {
    const double bound = std::min(nvlink, 8 * kNicGBps);
    const double reached =
        busbw(run_ideal(kJob, {"fabric.servers=2", "jobs.0.size=512MiB",
                               fmt::format("fabric.scale_up.rate={}GB/s", nvlink)}));
    EXPECT_LE(reached, bound);
    EXPECT_GT(reached, 0.97 * bound) << nvlink;
  }
}

TEST(Ring, ThatCrossesNicsSavesOneNvlinkHopInEightAndStaysOnItsRails) {
  const scenarios::Outcome outcome =
      run_ideal(kJob, {"fabric={servers: 2, scale_up: {rate: 140GB/s}}", "jobs.0.size=256MiB",
                       "nccl.cross_nic=true"});
  EXPECT_THAT(busbw(outcome), ::testing::AllOf(::testing::Gt(0.95 * 160), ::testing::Le(160)));
  EXPECT_EQ(outcome.results.totals.through_spines, 0_B);
}

TEST(Ring, DelayingOneRankDelaysAll) {
  const scenarios::Outcome prompt = run_ideal(kJob);
  const scenarios::Outcome delayed = run_ideal(kJob, {"jobs.0.straggler={rank: 13, delay: 5ms}"});
  for (const sim::FlowRecord& flow : delayed.results.flows) EXPECT_GT(flow.finish, 5_ms);
  EXPECT_NEAR((collective_time(delayed) - collective_time(prompt)).real(), (5_ms).real(),
              (10_us).real());
}

TEST(Ring, ATinyAllReduceTakesItsChainOfLatencies) {
  // On NVLink alone: the clear-to-send, then 2(n - 1) hops, then the last slice's own latency.
  const Sets sets{"fabric.servers=1", "jobs.0.size=128B",
                  "fabric.scale_up={rate: 16GB/s, latency: 700ns}",
                  "nccl={launch_latency: 5us, slice_latency: 2us}"};
  EXPECT_EQ(collective_time(run_ideal(kJob, sets)),
            5_us + 700_ns + (2_us + 1_ns + 700_ns) * 14 + 2_us);
}

TEST(Ring, TheReceiversWindowLimitsALongLink) {
  // One buffer per round trip, of two links each way.
  const Sets sets{"fabric={servers: 2, gpus_per_server: 1, link: {latency: 250us}}",
                  "jobs.0.size=4MiB", "nccl={channels: 1, buffer: 64KiB}", "switch.buffer=1GiB"};
  const double window_per_round_trip = (64_KiB).real() / (1_ms).real() * 1000;
  const double reached = busbw(run_ideal(kJob, sets));
  EXPECT_LE(reached, window_per_round_trip);
  EXPECT_GT(reached, 0.9 * window_per_round_trip);
}

const std::string kFourHosts = "fabric: {servers: 4, gpus_per_server: 1}\njobs: [{size: 12MB}]";

TEST(Collectives, SendWhatTheirDefinitionsNeedAndNearTheNicsRate) {
  // The multiples of the size that all NICs send together, and that the busiest sends or receives.
  const std::vector<std::tuple<std::string, int, double>> cases{
      {"collective=allgather", 3, 0.75},
      {"collective=reducescatter", 3, 0.75},
      {"collective=alltoall", 3, 0.75},
      {"collective=sendrecv", 4, 1},
      {"collective=broadcast", 3, 1},
      {"collective=reduce", 3, 1},
      {"algorithm=halving-doubling", 6, 1.5},
      {"algorithm=hierarchical", 6, 1.5},
      {"algorithm=tree", 6, 2}};
  for (const auto& [set, total, busiest] : cases) {
    const scenarios::Outcome outcome = run_ideal(kFourHosts, {"jobs.0." + set, "nccl.buffer=1MiB"});
    EXPECT_EQ(outcome.results.totals.delivered, 12'000'000_B * total) << set;
    const double least = busiest * 12e6 / kNicGBps * 1000;
    EXPECT_THAT(collective_time(outcome).real() / least,
                ::testing::AllOf(::testing::Gt(1), ::testing::Lt(1.2)))
        << set;
  }
}

TEST(Protocols, CostTheirFlagsOnTheWireAndNotInThePayload) {
  for (const auto& [protocol, share] : {std::pair{"ll", 0.5}, std::pair{"ll128", 120.0 / 128}}) {
    const scenarios::Outcome outcome =
        run_ideal(kFourHosts, {fmt::format("jobs.0.protocol={}", protocol), "nccl.channels=16",
                               "fabric.link.latency=100ns"});
    EXPECT_EQ(outcome.results.totals.delivered, 72'000'000_B);
    EXPECT_THAT(busbw(outcome) / (share * kNicGBps),
                ::testing::AllOf(::testing::Gt(0.93), ::testing::Lt(1)))
        << protocol;
  }
}

TEST(Protocols, HaveNcclsLatenciesUnderAProfile) {
  // NCCL's launch and hops for a tree of two servers. Its hop over NVLink is a ring's here. The
  // first clear-to-send and the last slice come on top, and with LL they take 0.6 us.
  const Sets tiny{"profile=h100", "fabric.servers=2",
                  "jobs.0={size: 16B, algorithm: tree, protocol: ll}"};
  EXPECT_NEAR(microseconds(collective_time(run_ideal(kJob, tiny))),
              6.6 + (2 * ((7 * 0.6) + 5)) + 0.6, 0.1);
}

TEST(Channels, CopyNoFasterThanTheirRate) {
  const double reached = busbw(run_ideal(kFourHosts, {"fabric.servers=2", "jobs.0.size=24MB",
                                                      "nccl={channels: 1, channel_rate: 10GB/s}"}));
  // Between two ranks, each copies one and a half times the data: to send, to sum and to receive.
  EXPECT_NEAR(reached, 10 / 1.5, 0.2);
}

TEST(Nvls, EachGpuSendsTheDataOnceAndItsOwnPartAgain) {
  const scenarios::Outcome outcome = run_ideal(
      kJob,
      {"fabric={servers: 1, scale_up: {reduction: 0.5}}", "jobs.0={size: 1GiB, algorithm: nvls}"});
  EXPECT_NEAR(busbw(outcome) / (2.0 * 7 / 8 * 367 * 0.5 / (1 + (1.0 / 8))), 0.98, 0.02);
  EXPECT_THAT(refusal(kJob, {"profile=a100", "jobs.0.algorithm=nvls"}),
              ::testing::HasSubstr("needs a scale-up switch that reduces"));
}

TEST(AllToAll, CrossesTheSpinesWithSevenEighthsOfItsBytesUnlessPxnIsOn) {
  const sim::Totals direct = run_ideal(kJob, {"jobs.0.collective=alltoall"}).results.totals;
  const sim::Totals relayed =
      run_ideal(kJob, {"jobs.0.collective=alltoall", "fabric.pxn=true"}).results.totals;
  EXPECT_EQ(direct.delivered, 24_MiB);
  EXPECT_EQ(direct.through_spines, 21_MiB);
  EXPECT_EQ(relayed.delivered, 24_MiB);
  EXPECT_EQ(relayed.through_spines, 0_B);
  EXPECT_THAT(refusal(kJob, {"jobs.0.collective=alltoall", "fabric.servers=1000"}),
              ::testing::HasSubstr("needs 63992000 connections"));
}

TEST(Utilisation, ShowsABurstAtLineRateHoweverLongTheComputeAroundIt) {
  const scenarios::Outcome outcome = run_ideal(kFourHosts, {"jobs.0={compute: 300ms, steps: 2}"});
  const scenarios::LinkLoad& nics = outcome.loads.at(0).links.at(0);
  EXPECT_NEAR(nics.mean, 18e6 / kNicGBps * 1000 / outcome.jobs[0].step_times[0].real(), 1e-5);
  EXPECT_GT(nics.peak, 0.99);
}

TEST(Steps, FollowOneAnotherWithComputeAndABarrier) {
  const scenarios::Outcome outcome =
      run_ideal(kJob, {"jobs.0={steps: 4, start: 7us, compute: 1s, barrier_latency: 3us}"});
  Time start = 7_us;
  for (const sim::StepRecord& step : outcome.results.steps) {
    EXPECT_EQ(step.times.start, start);
    EXPECT_EQ(step.times.collective_start, start + 1000_ms);
    EXPECT_EQ(step.times.finish, step.times.collective_finish + 3_us);
    start = step.times.finish;
  }
  EXPECT_EQ(outcome.results.steps.size(), 4);
  EXPECT_EQ(outcome.results.end, start);
}

TEST(Steps, JitterMakesEachWaitForItsSlowestRank) {
  // The range of 32 uniform draws averages 31/33 of their width.
  const scenarios::Outcome outcome =
      run_ideal(kJob, {"jobs.0={size: 1KiB, steps: 100, jitter: 1s}"});
  Time sum;
  for (const Time time : outcome.jobs[0].collective_times) sum += time;
  EXPECT_NEAR((sum / 100).real() / (1000_ms).real(), 31.0 / 33, 0.015);
}

TEST(Jobs, GetServersOfTheirOwnInTheirRankOrder) {
  const std::string yaml = R"(
fabric: {servers: 8, gpus_per_server: 1}
jobs:
  - {size: 1KiB, servers: 2}
  - {size: 1KiB, placement: [6, 0, 3], rank_order: listed}
  - {size: 1KiB, servers: 3})";
  std::string rings;
  for (const sim::FlowRecord& flow : run_ideal(yaml).results.flows) {
    rings += fmt::format("{}>{} ", flow.source, flow.destination);
  }
  EXPECT_EQ(rings, "1>2 2>1 6>0 0>3 3>6 4>5 5>7 7>4 ");
}

}  // namespace
}  // namespace fabricsim::testing
