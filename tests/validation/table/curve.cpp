#include "tests/validation/table/curve.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include "sim/base/format.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::validation {
namespace {

struct Cluster {
  std::string_view name;
  std::string_view profiles;
  std::string_view fabric_keys{};
};

// No source describes its switches, so each cluster has the default: rails at 1:1.
const Cluster& cluster_named(const std::string& key) {
  static const std::map<std::string, Cluster> kClusters{
      {"h100", {"H100", "infiniband, h100"}},
      {"h100_coreweave", {"H100 at CoreWeave", "infiniband, h100"}},
      {"a100", {"A100 at Azure", "infiniband, a100"}},
      {"a100_sophia", {"A100 in Sophia", "infiniband, a100"}},
      {"b200_gcp", {"B200 at Google", "roce, b200"}},
      {"gb200_gcp", {"GB200 at Google", "roce, gb200"}},
      {"gb200_coreweave", {"GB200 at CoreWeave", "infiniband, gb200"}},
      {"gb200_oci", {"GB200 at Oracle", "infiniband, gb200", "scale_up: {servers: 16}"}},
      {"gb300_oci", {"GB300 at Oracle", "infiniband, gb300", "scale_up: {servers: 16}"}},
      {"gh200_alps", {"GH200 in Alps", "roce, h200", "gpus_per_server: 4, link: {rate: 200Gbps}"}}};
  return kClusters.at(key);
}

double error_of(const Reading& reading) {
  return std::abs((reading.simulated / reading.measured) - 1);
}

}  // namespace

std::vector<Reading> Curve::readings(Bytes least, Bytes most) const {
  std::vector<Reading> result;
  for (std::size_t doublings = 0; doublings < microseconds.size(); ++doublings) {
    const Bytes nominal = first * (std::int64_t{1} << doublings);
    const Bytes size = nominal / unit * unit;
    if (nominal < least || nominal > most || size == Bytes{} || microseconds[doublings] == 0) {
      continue;
    }
    const scenarios::JobOutcome job =
        testing::run(scenario,
                     {fmt::format("jobs.0.size={}B", size.count()), "record_causes=false"})
            .jobs.at(0);
    const double on_bus = size.real() / 1000 * testing::collective_of(job).bus_factor;
    result.push_back({.size = nominal,
                      .measured = on_bus / microseconds[doublings],
                      .simulated = on_bus / testing::microseconds(job.collective_times.at(0))});
  }
  return result;
}

Row Curve::worst(Bytes least, Bytes most, double percent) const {
  const std::vector<Reading> all = readings(least, most);
  const Reading worst = std::ranges::max(all, {}, error_of);
  const std::string sizes = all.size() == 1
                                ? readable(worst.size)
                                : fmt::format("{} to {}: the worst, {}", readable(all.front().size),
                                              readable(all.back().size), readable(worst.size));
  return within(fmt::format("{}, {}", name, sizes), worst.measured, worst.simulated, percent);
}

Row Curve::mean_of_small_sizes() const {
  const std::vector<Reading> all = readings({}, 512_MiB);
  double sum = 0;
  for (const Reading& each : all) sum += error_of(each);
  return at_most(fmt::format("{}, below 1 GiB: mean error of {} sizes, in %", name, all.size()), 15,
                 100 * sum / static_cast<double>(all.size()));
}

Curve Curve::for_calibration() const {
  Curve marked = *this;
  marked.name = "*Calibration:* " + name;
  return marked;
}

Curve measured_curve(const std::string& cluster, int servers, int gpus,
                     const std::string& collective) {
  const std::string key = fmt::format("{} {} {} {} ", cluster, servers, gpus, collective);
  std::ifstream file{FABRICSIM_SOURCE_DIR "/tests/validation/table/nccl_tests.txt"};
  for (std::string text; std::getline(file, text);) {
    if (!text.starts_with(key)) continue;
    std::istringstream line{text.substr(key.size())};
    std::int64_t first = 0;
    line >> first;
    const auto& [name, profiles, fabric_keys] = cluster_named(cluster);
    const bool has_parts = collective != "allreduce" && collective != "sendrecv";
    return {.name = fmt::format("{} x {} {}, {}", servers, gpus, name, collective),
            .scenario = fmt::format("profile: [{}]\nfabric: {{servers: {}, {}}}\n"
                                    "jobs: [{{collective: {}, gpus_per_server: {}}}]",
                                    profiles, servers, fabric_keys, collective, gpus),
            .unit = has_parts ? 16 * servers * gpus : 4,
            .first = Bytes{first},
            .microseconds = {std::istream_iterator<double>{line}, {}}};
  }
  throw std::out_of_range{"nccl_tests.txt has no curve " + key};
}

}  // namespace fabricsim::validation
