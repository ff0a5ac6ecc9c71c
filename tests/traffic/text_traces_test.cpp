// The trace formats that are text: small files with known times, and files that must be refused.
#include <boost/algorithm/string.hpp>

#include "tests/support/trace_files.h"

namespace fabricsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Goal = WithFiles;
using Matrix = WithFiles;
using HpccFlows = WithFiles;
using Simai = WithFiles;
using Msccl = WithFiles;

// Without the barrier.
Time work_of(const scenarios::Outcome& outcome) {
  return outcome.jobs.at(0).step_times.at(0) - 2_us;
}

std::vector<Time> starts_of(const scenarios::Outcome& outcome) {
  std::vector<Time> starts;
  starts.reserve(outcome.results.flows.size());
  for (const sim::FlowRecord& flow : outcome.results.flows) starts.push_back(flow.start);
  return starts;
}

const std::string kPingPong = R"(num_ranks 2
rank 0 {
  a: calc 500  // ns
  b: send 4096b to 1 tag 7
  c: recv 4096b from 1
  b requires a
}
/* the
   answer */
rank 1 {
  b: send 4096b to 0
  a: recv 4096b from 0 tag 7
  b requires a
})";

TEST_F(Goal, FollowsDependenciesAndNotTheOrderOfLines) {
  const scenarios::Outcome outcome = run_ideal(job_of("t.goal", kPingPong));
  // The answer waits for the 86 B of the ACK before it.
  EXPECT_EQ(work_of(outcome), 500_ns + kOneWay + 1720_ps + kRoundTrip);
  EXPECT_EQ(outcome.jobs[0].collective_times[0], work_of(outcome) - 500_ns);
  EXPECT_EQ(outcome.jobs[0].sent.messages, 2);
}

TEST_F(Goal, ReadsTheSameHoweverItIsSaved) {
  const std::string clean = digest(run_ideal(job_of("t.goal", kPingPong)).results);
  for (const std::string& text :
       {"\xEF\xBB\xBF" + boost::replace_all_copy(kPingPong, "\n", "\r\n\r\n"),
        boost::to_upper_copy(kPingPong), boost::replace_all_copy(kPingPong, " {", "\n{"),
        boost::replace_all_copy(kPingPong, ": ", ":")}) {
    EXPECT_EQ(digest(run_ideal(job_of("t.goal", text)).results), clean) << text;
  }
}

TEST_F(Goal, CalcsOfOneCpuTakeTurnsAndIrequiresWaitsOnlyForAStart) {
  const auto time = [&](const std::string& block) {
    return work_of(run_ideal(job_of("t.goal", "num_ranks 1\nrank 0 {\n" + block + "\n}")));
  };
  EXPECT_EQ(time("calc 30\ncalc 40"), 70_ns);
  EXPECT_EQ(time("calc 30\ncalc 40 cpu 1"), 40_ns);
  EXPECT_EQ(time("calc 30\nb: calc 40\nc: calc 100 cpu 1\nc irequires b"), 130_ns);
  EXPECT_EQ(time("calc 30\nb: calc 40\nc: calc 100 cpu 1\nc requires b"), 170_ns);
}

TEST_F(Goal, AReceiveWaitsForItsOwnTagOrForAnyWithMinusOne) {
  const auto time = [&](const std::string& first, const std::string& second) {
    return work_of(run_ideal(job_of("t.goal", fmt::format(R"(num_ranks 2
rank 0 {{
  send 4096b to 1 tag 1
  wait: calc 50000
  late: send 4096b to 1 tag 2
  late requires wait
}}
rank 1 {{
  a: recv 4096b from {}
  b: calc 100000
  c: recv 4096b from {}
  b requires a
  c requires b
}})",
                                                          first, second))));
  };
  EXPECT_EQ(time("0 tag 2", "0 tag 1"), 150_us + kOneWay);
  EXPECT_EQ(time("-1 tag -1", "-1 tag 2"), 100_us + kOneWay);
}

TEST_F(Goal, AReceiveThatAnOpenOneHasRobbedIsNamed) {
  const std::string text =
      "num_ranks 2\nrank 0 {\nsend 1b to 1 tag 1\nsend 1b to 1 tag 2\n}\nrank 1 {\nrecv 1b from 0 "
      "tag -1\nrecv 1b from 0 tag 1\n}";
  EXPECT_THAT(run_ideal(job_of("t.goal", text)).results.failure,
              HasSubstr("t.goal:8 for a message from rank 0 with tag 1"));
}

TEST_F(Goal, ComputeIsNotExposedCommunicationThoughOtherTimingWouldDeadlock) {
  const std::string text =
      "num_ranks 3\nrank 0 {\na: recv 1b from -1\nb: recv 1b from 1\nc: calc 10000000\nb requires "
      "a\nc requires b\n}\n"
      "rank 1 { send 409600b to 0 }\nrank 2 {\na: calc 100\nb: send 1b to 0\nb requires a\n}";
  EXPECT_NEAR(microseconds(collective_time(run_ideal(job_of("t.goal", text)))),
              microseconds((kPacket * 101) + 2_us), 0.1);
}

TEST_F(Goal, RefusesWhatCannotRun) {
  const auto two = [](const std::string& first, const std::string& second) {
    return "num_ranks 2\nrank 0 {\n" + first + "\n}\nrank 1 {\n" + second + "\n}";
  };
  expect_refusals(
      "t.goal",
      {{two("a: calc 1\nb: calc 1\na requires b\nb requires a", ""),
        "is in a cycle of dependencies"},
       {two("send 1b to 1", ""), "t.goal:3: no receive matches this send"},
       {two("send 1b to 1 tag 1", "recv 1b from 0 tag 2"),
        "with tag 1, the sends are 1 and the receives 0"},
       {two("", "recv 1b from 0"), "t.goal:6: no send matches this receive"},
       {two("a: recv 1b from 1\nb: send 1b to 1\nb requires a",
            "a: recv 1b from 0\nb: send 1b to 0\nb requires a"),
        "t.goal:3 for a message from rank 1 with tag 0; rank 1 waits at"},
       {two("a: recv 1b from 1\nb: send 1b to 1\nb requires a\nrecv 1b from -1 tag 1",
            "a: recv 1b from 0\nb: send 1b to 0\nb requires a\nsend 1b to 0 tag 1"),
        "its ranks wait for each other"},
       {"num_ranks 2\nrank 0 { }", "rank 1 is missing"},
       {two("bcast 1b", ""), "t.goal:3: unknown operation 'bcast'"},
       {two("send 1b to 2", ""), "the peer's rank is '2'"},
       {two("a: calc 1\na requires z", ""), "t.goal:4: this rank has no label 'z'"},
       {"num_ranks 1\nrank 0 {\ncalc 1", "no closing brace"},
       {"num_ranks 5\nrank 0{}rank 1{}rank 2{}rank 3{}rank 4{}", "its 5 ranks need 5 servers"}});
}

TEST_F(Matrix, TriggersStartFlowsAsInHtsim) {
  const std::string text = R"(Nodes 4
Connections 6
Triggers 3
0->1 start 0 size 4096 send_done_trigger 1 recv_done_trigger 2
2->3 size 4096 start 10.5 send_done_trigger 3
0->2 id 3 trigger 1 size 4096 send_done_trigger 3
1->0 id 4 trigger 2 size 4096 send_done_trigger 2
1->0 id 5 trigger 2 size 4096
3->1 id 6 trigger 3 size 4096
trigger id 1 oneshot
trigger id 2 multishot
trigger id 3 barrier count 2)";
  const scenarios::Outcome outcome = run_ideal(job_of("t.cm", text));
  // Flow 4 leaves behind an ACK, and the barrier's last firing comes from another server.
  EXPECT_THAT(starts_of(outcome),
              ElementsAre(0_ps, 10'500_ns, kRoundTrip, kOneWay, kOneWay + 1720_ps + kRoundTrip,
                          10'500_ns + kRoundTrip + 100_ns));
  EXPECT_EQ(outcome.jobs[0].step_times.at(0), outcome.results.end);
  EXPECT_EQ(starts_of(run_ideal(job_of("t.cm", text, "time_unit: 1ns")))[1], 10'500_ps);
  EXPECT_THAT(scenario(job_of("t.cm", text)).jobs[0].notes,
              ElementsAre(HasSubstr("start counts in units of 1 us")));
}

TEST_F(Matrix, RefusesWhatCannotRun) {
  const std::string head = "Nodes 2\nConnections 1\n";
  expect_refusals(
      "t.cm",
      {{head, "t.cm:2: counts 1 connections, but the file has 0"},
       {head + "0->2 start 0 size 1", "t.cm:3: the destination is '2'"},
       {head + "0->1 start 0 size 0", "endless flow"},
       {head + "0->1 start 0 size 1 msg 2", "unknown word 'msg'"},
       {head + "0->1 trigger 1 size 1", "trigger 1 is not declared"},
       {head + "Triggers 1\n0->1 trigger 1 size 1 send_done_trigger 1\ntrigger id 1 oneshot",
        "t.cm:4: this flow never starts"},
       {head + "0->1 start 0 size 1\nfailure switch_type AGG switch_id 0 link_id 0",
        "give them under failures"}});
}

TEST_F(HpccFlows, KeepTheirTimesAndPrioritiesAndFindTheirHostsAmongTheSwitches) {
  write("wiring.txt", "3 1 2\n0\n0 1 100Gbps 1us 0\n0 2 100Gbps 1us 0\n");
  const std::string yaml =
      job_of("flows.txt", "2\n1 2 3 100 1000 2.0\n2 1 5 100 2000 2.000001\n1 2 3 100 7 3\n",
             "format: hpcc");
  const Sets wiring{"fabric.file=" + (path() / "wiring.txt").string()};
  const scenarios::Outcome outcome = run_ideal(yaml, wiring);
  EXPECT_THAT(starts_of(outcome), ElementsAre(2000_ms, 2000_ms + 1_us));
  EXPECT_EQ(outcome.results.flows[0].source, 0);
  EXPECT_EQ(outcome.results.flows[0].destination, 1);
  EXPECT_THAT(build_networks(scenario(yaml))[0].model.classes.priorities, ElementsAre(3, 5));
  EXPECT_THAT(starts_of(run_ideal(yaml, {"jobs.0.time_origin=2s"})), ElementsAre(0_ps, 1_us));
  EXPECT_THAT(refusal(job_of("flows.txt", "1\n0 2 3 100 1 0", "format: hpcc"), wiring),
              HasSubstr("node 0, which is no host"));
  expect_refusals("flows.txt",
                  {{"2\n0 1 3 100 1 0", "flows.txt:1: counts 2 flows"},
                   {"1\n0 1 3 100 1", "flows.txt:2: has 5 fields"}},
                  "format: hpcc");
}

TEST_F(HpccFlows, AreToldFromThoseOfNs3RdmaAndConWeave) {
  const std::string keys = "time_origin: 2s, format: ";
  const std::string counting_packets = "1\n1 0 3 50 2.001 9.0";
  for (const std::string& yaml :
       {job_of("a.txt", counting_packets, keys + "ns3-rdma"),
        job_of("b.txt", "1\n1 0 3 25 2.001 9", keys + "ns3-rdma, packet_size: 2000B"),
        job_of("c.txt", "1\n1 0 3 50000 2.001", keys + "conweave")}) {
    const sim::FlowRecord flow = run(yaml).results.flows.at(0);
    EXPECT_EQ(flow.bytes, 50'000_B) << yaml;
    EXPECT_EQ(flow.start, 1_ms);
  }
  expect_refusals("flows.txt",
                  {{counting_packets, "format: ns3-rdma has packets"},
                   {"1\n1 0 3 50000 2.0", "format: conweave"}},
                  "format: hpcc");
  expect_refusals("flows.txt", {{"1\n1 0 3 100 50000 2.0", "give format: hpcc"}},
                  "format: ns3-rdma");
}

TEST_F(Simai, ReadsTheHeadersOfAicb) {
  for (const std::string keys : {"ep: 2 mode: 1", "expert_parallel_npu_group: 2"}) {
    const std::string text = "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 1 " + keys +
                             "\n1\nexperts -1 0 ALLTOALL_EP 8000 0 NONE 0 0 NONE 0 0";
    EXPECT_EQ(run(job_of("w.txt", text, "format: simai")).results.totals.delivered, 4000_B * 4);
  }
}

TEST_F(Simai, TheColumnAndTheSuffixPickTheGroup) {
  write("w.txt",
        "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 ep: 2 all_gpus: 8\n4\n"
        "a -1 0 ALLGATHER 2000 0 NONE 0 0 NONE 0 0\n"
        "b -1 0 NONE 0 0 NONE 0 0 REDUCESCATTER 40000 0\n"
        "c -1 0 NONE 0 0 ALLTOALL_EP 200 0 NONE 0 0\n"
        "d -1 0 NONE 0 0 NONE 0 0 ALLGATHER_DP_EP 20 0\n");
  std::vector<std::int64_t> from_rank_one(8);
  for (const sim::FlowRecord& flow : run_ideal(job_on(8, "w.txt", "format: simai")).results.flows) {
    if (flow.source == 1) from_rank_one[flow.destination] += flow.bytes.count();
  }
  EXPECT_THAT(from_rank_one, ElementsAre(1000, 0, 0, 30'000 + 100, 0, 10, 0, 0));
}

TEST_F(Simai, AWeightGradientOverlapsAndARecomputedRowRunsTwice) {
  const auto time = [&](const std::string& header, const std::string& last_row) {
    return work_of(run_ideal(job_of(
        "w.txt",
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 " + header +
            "\n2\na -1 100000 NONE 0 200000 NONE 0 400000 NONE 0 0\nb -1 0 NONE 0 " + last_row,
        "format: simai")));
  };
  EXPECT_EQ(time("", "0 NONE 0 0 ALLREDUCE 1000 5"), 700_us);
  EXPECT_GT(time("", "0 ALLREDUCE 1000 0 NONE 0 5"), 706_us);
  EXPECT_EQ(time("checkpoints: 1 0 checkpoint_initiates: 1 1", "0 NONE 0 0 NONE 0 5"), 800_us);
  expect_refusals(
      "w.txt",
      {{"MICRO\n1\na -1 1 NONE 0 1 NONE 0 1 SHUFFLE 8 1", "w.txt:3: unknown operation 'SHUFFLE'"},
       {"MICRO\n2\na -1 1 NONE 0 1 NONE 0 1 NONE 0 1", "w.txt:2: counts 2 rows"},
       {"HYBRID_TRANSFORMER model_parallel_NPU_group: 3\n1\na -1 1 NONE 0 1 NONE 0 1 NONE 0 1",
        "4 GPUs are no multiple"}},
      "format: simai");
}

// GPU 0 sends two chunks. GPU 1 answers with one, from another thread block that waits for them.
const std::string kAlgorithm = R"(<algo coll="custom" proto="Simple" ngpus="2" nchunksperloop="2">
<gpu id="0"><tb id="0" send="1" recv="1" chan="0">
<step s="0" type="s" cnt="2" depid="-1" deps="-1"/>
<step s="1" type="r" cnt="1" depid="-1" deps="-1"/>
</tb></gpu><gpu id="1">
<tb id="0" send="0" recv="-1" chan="0"><step s="0" type="s" cnt="1" depid="1" deps="0"/></tb>
<tb id="1" send="-1" recv="0" chan="0"><step s="0" type="rrc" cnt="2" depid="-1" deps="-1"/></tb>
</gpu></algo>)";

TEST_F(Msccl, ABlockWaitsForAnotherAndLongChunksGoInLoops) {
  const scenarios::Outcome small = run_ideal(job_of("a.xml", kAlgorithm, "size: 4096B"));
  EXPECT_EQ(small.results.totals.delivered, 6144_B);
  // Rank 1 takes a slice latency to receive, and another to send.
  EXPECT_EQ(small.results.flows.at(1).start, small.results.flows.at(0).start + kOneWay + 4800_ns);
  const scenarios::Outcome large = run_ideal(job_of("a.xml", kAlgorithm, "size: 6MiB"));
  EXPECT_EQ(large.results.totals.delivered, 9_MiB);
  EXPECT_EQ(large.jobs[0].sent.messages, 12);
}

TEST_F(Msccl, RefusesWhatCannotRun) {
  const auto with = [](const char* old_text, const char* new_text) {
    return boost::replace_first_copy(kAlgorithm, old_text, new_text);
  };
  expect_refusals("a.xml",
                  {{with("rrc", "mul"), "a.xml:7: unknown operation 'mul'"},
                   {with("rrc", "cpy"), "a.xml:3: no receive matches this send"},
                   {with(R"(cnt="2")", R"(cnt="1")"), "differs from that of the step on line 7"},
                   {with(R"(ngpus="2")", R"(ngpus="3")"), "rank 2 is missing"},
                   {with(R"(depid="1")", R"(depid="0")"), "a.xml:6: is in a cycle"},
                   {with("</algo>", ""), "not well-formed"}},
                  "size: 1MiB");
  EXPECT_THAT(refusal(job_of("a.xml", kAlgorithm)), HasSubstr("jobs.0.size: is missing"));
}

}  // namespace
}  // namespace fabricsim::testing
