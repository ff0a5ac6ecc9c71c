// Real traces of each format. The counts are those that come with them.
#include "tests/support/trace_files.h"

namespace fabricsim::testing {
namespace {

struct Sample {
  std::string file;
  std::string keys;
  int hosts;
  std::int64_t operations;
  double bytes;
  // Through NICs, by each algorithm's formula. Zero: it is not run.
  std::int64_t delivered = static_cast<std::int64_t>(bytes);
};

class SampleTraces : public WithFiles {
 protected:
  static std::filesystem::path folder() { return FABRICSIM_SOURCE_DIR "/../shared/samples"; }
  void SetUp() override {
    if (!exists(folder())) GTEST_SKIP() << "the samples are not beside the checkout";
  }
  [[nodiscard]] std::string job_for(const Sample& sample) const {
    return job_on(sample.hosts, folder() / sample.file, sample.keys);
  }
};

const std::vector<Sample> kRings{
    {"goal/ring_allreduce_8.goal", "", 8, 112, 14'680'064},
    {"chakra/ring_allreduce_8npus_1MB", "", 8, 112, 14'680'064},
    {"msccl-xml/custom_allreduce.xml", "size: 1MiB", 8, 112, 14'680'064}};

TEST_F(SampleTraces, TheRingMovesTheSameMessagesInThreeFormats) {
  for (const Sample& ring : kRings) {
    const scenarios::Outcome outcome = run(job_for(ring));
    EXPECT_EQ(outcome.jobs[0].sent.messages, 112) << ring.file;
    EXPECT_EQ(outcome.results.totals.delivered, 131'072_B * 112);
    ASSERT_EQ(outcome.results.flows.size(), 8);
    for (const sim::FlowRecord& flow : outcome.results.flows) {
      EXPECT_EQ(flow.destination, (flow.source + 1) % 8);
      EXPECT_EQ(flow.bytes, 131'072_B * 14);
    }
  }
}

// The last bucket of gradients, 2,431,040 floats, is whole only when the backward pass has ended. A
// rank of four sends 1.5 times that.
TEST_F(SampleTraces, PyTorchsLastAllReduceIsExposedOnSlowLinks) {
  const std::string yaml = job_on(4, folder() / "chakra/pytorch_rank0", "replicate: true");
  EXPECT_GT(collective_time(run(yaml, {"fabric.link.rate=5Gbps"})),
            transmit_time(4_B * 2'431'040 * 3 / 2, 5_Gbps));
}

TEST_F(SampleTraces, HaveTheirCountsAndRunToTheirEnds) {
  std::vector<Sample> samples{
      {"htsim-cm/incast.cm", "", 16, 15, 30e6},
      {"htsim-cm/perm_32n_32c_2MB.cm", "", 32, 32, 64e6},
      {"htsim-cm/alltoall_serial_16n.cm", "", 16, 240, 480e6},
      {"htsim-cm/gen_random_incast_8192n_8c_16us_1Ms.cm", "", 8192, 8, 8'388'608},
      {"hpcc/flow.txt", "format: hpcc", 4, 3, 1'504'096},
      {"goal/binary_tree_32.goal", "", 32, 31, 31},
      {"goal/incast_8_1_2MiB.goal", "", 16, 2, 160e6},
      {"chakra/all_reduce_4npus_1MB/all_reduce", "", 4, 4, 4'194'304, std::int64_t{6} * 1'048'576},
      {"chakra/pytorch_rank0", "", 1, 7, 102'228'128 + 212'904, 0},
      {"chakra/pytorch_rank0", "replicate: true", 4, 7, 102'228'128 + 212'904,
       (std::int64_t{6} * 102'228'128) + (std::int64_t{3} * 212'904)},
      {"simai-workload/microAllReduce.txt", "format: simai", 8, 2, 83'886'080,
       std::int64_t{14} * 83'886'080},
      {"simai-workload/all_to_all.txt", "format: simai", 4, 19, 2'147'479'552,
       std::int64_t{3} * 2'147'479'552},
      {"simai-workload/G175B-M1-C03_GPT175B_megatron_tp8_pp1_mbs1_A100.txt", "format: simai", 8, 33,
       19'059'388'417, 0},
      {"simai-workload/workload_analytical.txt", "format: simai", 9216, 3540, 349'722'230'800, 0},
      // With chunks of 1,000 B. A step may send several.
      {"msccl-xml/ar_tree_12_LL.xml", "size: 24kB", 4, 144, 144e3},
      {"msccl-xml/ag_hier_4_Simple.xml", "size: 16kB", 4, 48, 48e3},
      {"msccl-xml/a2a2ll.xml", "size: 16kB", 8, 112, 112e3}};
  samples.insert(samples.end(), kRings.begin(), kRings.end());
  for (const Sample& sample : samples) {
    SCOPED_TRACE(sample.file);
    const scenarios::Scenario typed = scenario(job_for(sample));
    EXPECT_EQ(typed.jobs[0].trace->counts.operations, sample.operations);
    EXPECT_EQ(typed.jobs[0].trace->counts.bytes, sample.bytes);
    const scenarios::Plan plan = make_plan(typed);
    if (sample.delivered == 0) continue;
    const sim::Results results = execute(plan).results;
    EXPECT_EQ(results.failure, "");
    EXPECT_EQ(results.totals.delivered.count(), sample.delivered);
  }
}

}  // namespace
}  // namespace fabricsim::testing
