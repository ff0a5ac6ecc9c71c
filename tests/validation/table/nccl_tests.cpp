// Against public runs of nccl-tests. No parameter of a profile comes from them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/format.h"
#include "tests/support/scenario_text.h"
#include "tests/validation/table/row.h"

namespace fabricsim::validation {
namespace {

constexpr Bytes kGibibyte = 1024_MiB;
// In place of a time that is far from its neighbours and from the same size in place.
constexpr double kOutlier = 0;

// Out-of-place times in us, for sizes that double from `first`.
struct Curve {
  std::string name;
  std::string scenario;
  std::string collective;
  Bytes first;
  std::vector<double> microseconds;
};

struct Reading {
  Bytes size;
  double measured_busbw = 0;
  double simulated_busbw = 0;

  [[nodiscard]] double error() const { return std::abs((simulated_busbw / measured_busbw) - 1); }
};

// Those from `least` up to, and without, `beyond`.
std::vector<Reading> readings(const Curve& curve, Bytes least, Bytes beyond) {
  std::vector<Reading> result;
  for (std::size_t i = 0; i < curve.microseconds.size(); ++i) {
    const Bytes size = curve.first * (std::int64_t{1} << i);
    if (size < least || size >= beyond || curve.microseconds[i] == kOutlier) continue;
    const scenarios::JobOutcome job =
        testing::run(curve.scenario, {fmt::format("jobs.0={{collective: {}, size: {}B}}",
                                                  curve.collective, size.count())})
            .jobs.at(0);
    const double on_bus = size.real() / 1000 * testing::collective_of(job).bus_factor;
    result.push_back(
        {.size = size,
         .measured_busbw = on_bus / curve.microseconds[i],
         .simulated_busbw = on_bus / testing::microseconds(job.collective_times.at(0))});
  }
  return result;
}

Row worst_of(const Curve& curve, std::string_view range, const std::vector<Reading>& all,
             double percent) {
  const Reading worst = std::ranges::max(all, {}, &Reading::error);
  const auto inside = std::ranges::count_if(
      all, [&](const Reading& each) { return 100 * each.error() <= percent; });
  return within(fmt::format("{}, {}: {} of {} sizes within; the worst, {}", curve.name, range,
                            inside, all.size(), readable(worst.size)),
                worst.measured_busbw, worst.simulated_busbw, percent);
}

Row large_sizes(const Curve& curve, Bytes least, double percent) {
  return worst_of(curve, "from " + readable(least),
                  readings(curve, least, traffic::kLargestMessage), percent);
}

Row mean_of_small_sizes(const Curve& curve) {
  const std::vector<Reading> all = readings(curve, {}, kGibibyte);
  double sum = 0;
  for (const Reading& each : all) sum += each.error();
  return at_most(
      fmt::format("{}, below 1 GiB: mean error of {} sizes, in %", curve.name, all.size()), 15,
      100 * sum / static_cast<double>(all.size()));
}

// For a set whose source suggests no tolerance of its own.
void add_usual(const Curve& curve, Rows& rows) {
  rows.push_back(large_sizes(curve, kGibibyte, 5));
  rows.push_back(mean_of_small_sizes(curve));
}

void add_ring_plateau(const Curve& curve, Rows& rows) {
  rows.push_back(large_sizes(curve, kGibibyte, 6));
  rows.push_back(worst_of(curve, "below 1 GiB", readings(curve, {}, kGibibyte), 15));
}

// No source describes its switches, so each cluster gets the default: rails at 1:1.
std::string cluster(std::string_view profile, int servers, int gpus) {
  return fmt::format(
      "profile: [infiniband, {}]\nfabric: {{servers: {}}}\njobs: [{{gpus_per_server: {}}}]",
      profile, servers, gpus);
}

// xxrjun/nccl-tests-cluster at 455de4f8de.
Curve of_ten_servers(int gpus, const std::string& collective, std::vector<double> microseconds) {
  return {fmt::format("10 x {} H100, {}", gpus, collective), cluster("h100", 10, gpus), collective,
          32_MiB, std::move(microseconds)};
}

// NVIDIA/nccl-tests, issue 322.
Row of_128_servers(std::int64_t gibibytes) {
  const Curve curve{"128 x 8 H100, ring with LL128",
                    "profile: h100\nfabric: {servers: 128}\ntransport: {queue_pairs: 2}\nnccl: "
                    "{channels: 32}\njobs: [{algorithm: ring, protocol: ll128}]",
                    "allreduce",
                    kGibibyte,
                    {19355, 20218, 25377, 47078, 93457}};
  const Bytes size = kGibibyte * gibibytes;
  const Reading reading = readings(curve, size, size * 2).at(0);
  return within(fmt::format("{}, {}", curve.name, readable(size)), reading.measured_busbw,
                reading.simulated_busbw, 5);
}

Rows all_missed(Rows rows) {
  std::ranges::transform(rows, rows.begin(), known_miss);
  return rows;
}

}  // namespace

Rows nccl_small_clusters() {
  Rows rows;
  // As the ten servers below.
  add_usual(
      {"1 x 8 H100, allgather",
       cluster("h100", 1, 8),
       "allgather",
       32_MiB,
       {123.44, 205.21, 382.20, 721.26, 1389.46, 2719.60, 5355.86, 10562.9, 20928.4, 41542.0}},
      rows);
  // NVIDIA/dgxc-benchmarking at 841f546. It has 68.14 us at 32 B and 23.59 at 4 KiB; in
  // place, 13.52 and 16.46.
  add_usual({"1 x 8 H100, allreduce",
             cluster("h100", 1, 8),
             "allreduce",
             8_B,
             {13.67, 13.00, kOutlier, 14.92,  15.87,  16.10,  16.70,  16.94, 17.14, kOutlier, 17.40,
              17.93, 19.33, 19.54,    19.89,  20.43,  20.66,  27.37,  42.21, 54.19, 83.04,    123.8,
              199.3, 324.7, 586.4,    1112.5, 2151.0, 4029.4, 7939.1, 15749, 31307, 62648}},
            rows);
  // JingchaoZhang/JingchaoZhang.github.io at 13ee2f2739.
  const Curve a100{"2 x 8 A100, allreduce",
                   cluster("a100", 2, 8),
                   "allreduce",
                   8_B,
                   {37.30, 36.03, 36.50,  36.33,  37.62,  38.28, 38.20, 40.92, 42.87, 41.82, 46.31,
                    58.10, 58.73, 60.01,  63.71,  68.25,  80.23, 96.39, 128.6, 148.1, 211.1, 333.4,
                    615.6, 932.6, 1672.7, 3013.5, 5702.0, 11063, 21637, 42758, 85129}};
  rows.push_back(large_sizes(a100, kGibibyte * 2, 6));
  rows.push_back(known_miss(mean_of_small_sizes(a100)));
  return rows;
}

Rows nccl_ten_servers() {
  Rows rows;
  add_ring_plateau(of_ten_servers(1, "allreduce",
                                  {1405.25, 2542.43, 5031.02, 10061.7, 19936.5, 39744.4, 79277.6,
                                   158724, 316930, 632480}),
                   rows);
  add_ring_plateau(of_ten_servers(1, "allgather",
                                  {721.94, 1329.46, 2607.15, 5217.67, 10310.5, 20609.1, 40966.8,
                                   81539.4, 161737, 321112}),
                   rows);
  add_ring_plateau(of_ten_servers(2, "allreduce",
                                  {787.43, 1451.19, 2832.27, 5270.40, 10454.1, 20875.4, 41602.8,
                                   83034.0, 166421, 333590}),
                   rows);
  add_ring_plateau(of_ten_servers(2, "allgather",
                                  {417.29, 752.33, 1378.80, 2693.54, 5292.75, 10500.9, 20852.2,
                                   41567.3, 83441.8, 167723}),
                   rows);
  return rows;
}

Rows nccl_128_servers_below_8_gib() {
  return all_missed({of_128_servers(1), of_128_servers(2), of_128_servers(4)});
}

// Each takes minutes, so they are apart, and can run side by side.
Rows nccl_128_servers_at_8_gib() { return {of_128_servers(8)}; }
Rows nccl_128_servers_at_16_gib() { return {of_128_servers(16)}; }

Rows nccl_alltoall() {
  Rows rows;
  add_usual(of_ten_servers(1, "alltoall",
                           {792.60, 1441.35, 2795.45, 5482.62, 10863.4, 21624.7, 43176.9, 86308.9,
                            172538, 346210}),
            rows);
  add_usual(of_ten_servers(2, "alltoall",
                           {811.34, 1434.53, 2798.17, 5485.89, 10836.4, 21499.9, 42962.0, 86026.4,
                            171558, 341262}),
            rows);
  add_usual(of_ten_servers(8, "alltoall",
                           {970.33, 1662.12, 2944.85, 5334.88, 10656.0, 21159.9, 42267.6, 84157.5,
                            167847, 336737}),
            rows);
  return all_missed(rows);
}

Rows nccl_nvlink() {
  // coreweave/nccl-tests at cb86553328.
  const Curve rack{"18 x 4 GB200, allreduce",
                   cluster("gb200", 18, 4),
                   "allreduce",
                   512_MiB,
                   {1806.7, 3108.8, 5589.1, 10094, 20299}};
  Rows rows{worst_of(rack, "below 4 GiB", readings(rack, {}, kGibibyte * 4), 10),
            large_sizes(rack, kGibibyte * 4, 10)};
  add_usual(of_ten_servers(8, "allreduce",
                           {798.52, 939.84, 1250.59, 1888.93, 3327.27, 6149.19, 12586.1, 27023.1,
                            53632.3, 105854}),
            rows);
  return all_missed(rows);
}

}  // namespace fabricsim::validation
