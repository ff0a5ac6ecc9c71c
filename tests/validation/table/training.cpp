// Against measured training steps, in the sampled mode. No source gives its compute time alone, so
// `teraflops` is set from the smallest run of each series, and the others are predicted.

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

struct MeasuredStep {
  int gpus = 0;
  int batch = 0;  // Sequences in a step, over all replicas.
  double milliseconds = 0;
};

struct Series {
  std::string name;
  std::string server;
  std::string job;  // Its keys, without `microbatches` and `teraflops`.
  int gpus_per_replica = 1;
  int microbatch_size = 1;
  std::vector<MeasuredStep> steps;
};

double step_milliseconds(const std::string& yaml, const testing::Sets& sets = {}) {
  return testing::microseconds(testing::run(yaml, sets).jobs.front().step_times.at(0)) / 1000;
}

double predict(const Series& series, const MeasuredStep& step, double teraflops) {
  const int replicas = step.gpus / series.gpus_per_replica;
  return step_milliseconds(fmt::format(
      "mode: sampled\nrecord_causes: false\nprofile: [infiniband, {}]\nfabric: {{servers: {}}}\n"
      "jobs: [{{{}, microbatch_size: {}, microbatches: {}, teraflops: {:.1f}}}]",
      series.server, step.gpus / (series.server == "gb200" ? 4 : 8), series.job,
      series.microbatch_size, step.batch / replicas / series.microbatch_size, teraflops));
}

// A step's time is nearly a line in 1 / teraflops.
double calibrate(const Series& series) {
  const MeasuredStep& smallest = series.steps.front();
  constexpr double kGuess = 600;
  const double first = predict(series, smallest, kGuess);
  const double scaled = kGuess * first / smallest.milliseconds;
  if (std::abs((scaled / kGuess) - 1) < 0.005) return scaled;
  const double second = predict(series, smallest, scaled);
  return 1 / ((1 / kGuess) +
              (((1 / scaled) - (1 / kGuess)) * (smallest.milliseconds - first) / (second - first)));
}

void add_series(const Series& series, Rows& rows) {
  const double teraflops = calibrate(series);
  const MeasuredStep& smallest = series.steps.front();
  const auto work_per_gpu = [](const MeasuredStep& step) {
    return static_cast<double>(step.batch) / step.gpus;
  };
  for (const MeasuredStep& step : series.steps) {
    const double ideal = smallest.milliseconds * work_per_gpu(step) / work_per_gpu(smallest);
    const std::string what =
        &step == &smallest
            ? fmt::format("*Calibration:* {} on {} GPUs, at {:.0f} teraflops", series.name,
                          step.gpus, teraflops)
            : fmt::format("{} on {} GPUs (ideal scaling: {:.0f}, {:+.1f}%)", series.name, step.gpus,
                          ideal, 100 * (ideal / step.milliseconds - 1));
    rows.push_back(
        within(what, step.milliseconds, std::round(predict(series, step, teraflops)), 8));
  }
}

Rows rows_of(const std::vector<Series>& all) {
  Rows rows;
  for (const Series& series : all) add_series(series, rows);
  return rows;
}

}  // namespace

// NVIDIA/dgxc-benchmarking at 5f23b67 and 6be5ea0, in BF16. The shapes of Nemotron-4 are from its
// reports, arXiv 2402.16819 and 2406.11704. NeMo shards the optimizer, and sums gradients in BF16.
Rows training_on_dgx_cloud() {
  return rows_of({{"Llama 3.1 8B",
                   "h100",
                   "model: {preset: llama3-8b, gradient_size: 2B}, parallel: {context: 2, "
                   "sharded_optimizer: true}",
                   2,
                   1,
                   {{8, 128, 12780},
                    {16, 256, 12990},
                    {32, 512, 13000},
                    {64, 1024, 13000},
                    {128, 2048, 13160}}},
                  {"Llama 3.1 70B",
                   "h100",
                   "model: {preset: llama3-70b, gradient_size: 2B}, parallel: {tensor: 4, context: "
                   "2, pipeline: 4, "
                   "virtual_stages: 5, sharded_optimizer: true, sequence: true}",
                   32,
                   1,
                   {{64, 128, 14610},
                    {128, 256, 14700},
                    {256, 512, 14720},
                    {512, 1024, 14800},
                    {1024, 2048, 14860},
                    {2048, 4096, 14840}}},
                  {"GPT-3 175B",
                   "h100",
                   "model: {preset: gpt3-175b, gradient_size: 2B}, parallel: {tensor: 4, pipeline: "
                   "8, virtual_stages: 12, "
                   "sharded_optimizer: true, sequence: true}",
                   32,
                   1,
                   {{128, 256, 8309},
                    {256, 512, 8408},
                    {512, 1024, 8420},
                    {1024, 2048, 8453},
                    {2048, 4096, 8490}}},
                  {"Nemotron-4 15B",
                   "h100",
                   "model: {layers: 32, hidden: 6144, heads: 48, kv_heads: 8, sequence: 4096, "
                   "vocabulary: 256000, "
                   "tied_embeddings: false, gradient_size: 2B}, parallel: {tensor: 4, "
                   "sharded_optimizer: true, sequence: true}",
                   4,
                   4,
                   {{16, 64, 2812},
                    {32, 128, 2824},
                    {64, 256, 2845},
                    {128, 512, 2859},
                    {256, 1024, 2852},
                    {512, 2048, 2875},
                    {1024, 4096, 2895},
                    {2048, 8192, 2887}}},
                  {"Nemotron-4 340B with a fixed batch",
                   "gb200",
                   "model: {layers: 96, hidden: 18432, heads: 96, kv_heads: 8, sequence: 4096, "
                   "vocabulary: 256000, "
                   "tied_embeddings: false, gradient_size: 2B}, parallel: {tensor: 8, pipeline: 4, "
                   "virtual_stages: 12, "
                   "sharded_optimizer: true, sequence: true}",
                   32,
                   1,
                   {{128, 512, 32660}, {256, 512, 16580}, {512, 512, 8468}}}});
}

// "Insights into DeepSeek-V3" (ISCA 2025), table 4: the same job on one fabric that joins all
// rails, and on eight planes, each of which has the NICs of one position.
Rows training_on_two_networks() {
  const std::string yaml = testing::example("deepseek-v3.yaml");
  const double rails = step_milliseconds(yaml, {"record_causes=false"});
  const double planes = step_milliseconds(
      yaml, {"record_causes=false", "fabric={wiring: rail-only, rail_spines: true}"});
  return {within("DeepSeek-V3 on 2,048 GPUs: multi-plane, in percent of multi-rail",
                 100 * 19.926 / 19.946, 100 * planes / rails, 1)};
}

}  // namespace fabricsim::validation
