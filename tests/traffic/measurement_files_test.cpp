// Files of measurements: the logs of nccl-tests, and distributions of flow sizes.

#include "sim/base/input_error.h"
#include "tests/support/trace_files.h"
#include "traffic/flows/size_distribution.h"
#include "traffic/traces/nccl_log.h"

namespace fabricsim::testing {
namespace {

class MeasurementFiles : public WithFiles {
 protected:
  [[nodiscard]] std::filesystem::path saved(const std::string& text) const {
    write("file", text);
    return path() / "file";
  }
};

TEST_F(MeasurementFiles, ARowOfNcclTestsIsReadUnderEveryOption) {
  const std::string start = "1000000 250000 float sum -1";
  const std::string half = "  100.0 10.00 10.00 0";
  const std::string headings = "# size count type redop root ";
  const std::string debug = "gpu1:7:7 [0] NCCL INFO Channel 00/0 : 0[0] -> 1[1]\n";
  const std::string iterations = "time algbw busbw #wrong i_min i_max i_p99 i_cv% ";
  const std::vector<std::string> texts{
      start + half + half,
      start + debug + debug + half + debug + half,
      "gpu1: " + start + "NCCL version 2.18.3+cuda12.2\ngpu1: " + half + half +
          "\n2000000 500000 float",
      start + "  100.0 10.00 10.00 N/A" + debug + "  100.0 10.00 10.00 N/A",
      headings + "time algbw busbw #wrong time algbw busbw #wrong timestamp\n" + start + half +
          half + " 2026-01-05 10:00:00",
      headings + "cputime algbw busbw #wrong cputime algbw busbw #wrong\n" + start +
          " 7.5 10.00 10.00 0 7.5 10.00 10.00 0",
      headings + iterations + iterations + "\n" + start + half + " 1 2 3 4" + half + " 1 2 3 4",
      R"({"results": [{"size": 1000000, "count": 250000, "type": "float", "redop": "sum", "root": "    -1",
          "out_of_place": null, "in_place": {"time": 100.0, "alg_bw": 10.0, "bus_bw": 10.0}}]})"};
  for (const std::string& text : texts) {
    const traffic::NcclLog log = traffic::read_nccl_logs(saved(text)).at(0);
    ASSERT_EQ(log.rows.size(), 1) << text;
    EXPECT_EQ(log.rows[0].size, 1'000'000_B);
    EXPECT_DOUBLE_EQ(log.rows[0].microseconds, 100) << text;
    EXPECT_EQ(log.collectives.at(0), traffic::Collective::allreduce);
  }
}

TEST_F(MeasurementFiles, ADistributionIsTheSameHoweverItsNumbersAreWritten) {
  for (const char* text : {"0 0\n100 22.5\n1000 100", "0 0%\n100 22.5%\n1000 100 %",
                           "size;share\n0;0\n100;22,5\n1000;100", "0,0\n100,0.225\n1000,0.999999",
                           "0, 0\n100, 22.5\n1000, 100", "0\t0\n100,0\t0,225\n1000\t1"}) {
    EXPECT_NEAR(traffic::SizeDistribution{saved(text)}.mean(), (0.225 * 50) + (0.775 * 550), 0.001)
        << text;
  }
  for (const char* text : {"0 0\n1,000 100", "0 0%\n1000 1%", "0 0\n1000 0.9",
                           "1.000 22,5\n2.000 100", "size (KB), share\n1, 100"}) {
    EXPECT_THROW(traffic::SizeDistribution{saved(text)}, InputError) << text;
  }
}

}  // namespace

}  // namespace fabricsim::testing
