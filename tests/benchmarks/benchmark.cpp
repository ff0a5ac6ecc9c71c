// Workload A, side by side with the peers whose paths are in HTSIM and YARDSTICK
// (docs/performance.md). Exits with 1 if a target is missed.
#include <fmt/format.h>

#include <cstdlib>
#include <limits>
#include <nlohmann/json.hpp>

#include "tests/support/process.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

constexpr Bytes kFlowSize = 16_MiB;
constexpr std::int64_t kHops = kPermutationHosts * (kFlowSize.count() / 4096) * 4;
constexpr double kMostMiB = 150;
// Noise only ever adds time, so the best round stands.
constexpr int kRounds = 3;

struct Contender {
  std::string name;
  const char* variable;  // Holds its path.
  std::string arguments;
  bool (*did_the_work)(const std::string& output);
  double target_ratio = 0;  // Of our speed to its speed.
  double cpu_seconds = std::numeric_limits<double>::infinity();
  double peak_mib = 0;

  [[nodiscard]] bool available() const {
    return variable == nullptr || std::getenv(variable) != nullptr;
  }
};

void write_htsim_inputs(const Scratch& folder) {
  const auto tier = [](int number, const char* uplinks) {
    return fmt::format(
        "\nTier {}\nDownlink_speed_Gbps 400\nRadix_Down 32\n{}Downlink_Latency_ns 1000\n", number,
        uplinks);
  };
  folder.write("a.topo",
               "Nodes 1024\nTiers 2\nPodsize 1024\n" + tier(0, "Radix_Up 32\n") + tier(1, ""));
  std::string matrix = "Nodes 1024\nConnections 1024\n";
  for (int host = 0; host < kPermutationHosts; ++host) {
    matrix += fmt::format("{}->{} id {} start 0 size {}\n", host, permutation_partner(host),
                          host + 1, kFlowSize.count());
  }
  folder.write("a.cm", matrix);
}

std::vector<Contender> contenders() {
  return {{"fabricsim", nullptr, "run a.yaml -o a.h5 --threads 1 --json",
           [](const std::string& output) {
             return nlohmann::json::parse(output)["data_packet_hops"] == kHops;
           }},
          {"yardstick", "YARDSTICK", "windows 32 32 32 4096 1",
           [](const std::string& output) {
             return output.find(fmt::format("data_hops {}", kHops)) != std::string::npos;
           },
           0.4},
          {"htsim", "HTSIM",
           "-topo a.topo -tm a.cm -nodes 1024 -linkspeed 400000 -end 100000 -mtu 4096 -strat "
           "ecmp_host -paths 1 "
           "-queue_type lossless_input -q 100000 -o log.dat -seed 1 | grep -c ' finished at '",
           [](const std::string& output) { return output == "1024\n"; }, 10}};
}

void measure(Contender& contender, const Scratch& folder) {
  const std::string program =
      contender.variable == nullptr ? "fabricsim" : fmt::format("\"${}\"", contender.variable);
  const Finished run = folder.shell(program + " " + contender.arguments);
  if (run.status != 0 || !contender.did_the_work(run.out)) {
    throw std::runtime_error{
        fmt::format("{} did not finish the workload: {}{}", contender.name, run.out, run.err)};
  }
  contender.cpu_seconds = std::min(contender.cpu_seconds, run.cpu_seconds);
  contender.peak_mib = std::max(contender.peak_mib, run.peak_mib);
}

bool run_benchmark() {
  const Scratch folder;
  folder.write("a.yaml", permutation_scenario(32, kFlowSize));
  write_htsim_inputs(folder);
  std::vector<Contender> all = contenders();
  for (int round = 0; round < kRounds; ++round) {
    for (Contender& contender : all) {
      if (contender.available()) measure(contender, folder);
    }
  }
  bool all_met = true;
  fmt::print(
      "| program | CPU s | million hops per CPU s | peak MiB | fabricsim's speed | target "
      "|\n|---|---|---|---|---|---|\n");
  for (const Contender& contender : all) {
    if (!contender.available()) {
      fmt::print("| {} | skipped: {} is not set | | | | |\n", contender.name, contender.variable);
      continue;
    }
    const double ratio = contender.cpu_seconds / all.front().cpu_seconds;
    const bool ours = contender.variable == nullptr;
    const bool met = ours ? contender.peak_mib <= kMostMiB : ratio >= contender.target_ratio;
    all_met = all_met && met;
    fmt::print("| {} | {:.2f} | {:.2f} | {:.0f} | {:.2f} x | {}: {} |\n", contender.name,
               contender.cpu_seconds, kHops / contender.cpu_seconds / 1e6, contender.peak_mib,
               ratio,
               ours ? fmt::format("at most {} MiB", kMostMiB)
                    : fmt::format("at least {} x", contender.target_ratio),
               met ? "met" : "MISSED");
  }
  return all_met;
}

}  // namespace
}  // namespace fabricsim::testing

int main() {
  try {
    return fabricsim::testing::run_benchmark() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 2;
  }
}
