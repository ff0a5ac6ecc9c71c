#include "tests/benchmarks/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/support/process.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {
namespace {

constexpr Bytes kFlowSize = 16_MiB;
constexpr std::int64_t kPermutationHops = kPermutationHosts * (kFlowSize.count() / 4096) * 4;
constexpr int kRounds = 5;
constexpr int kTimedOut = 124;  // The status of timeout(1).
constexpr int kNotFound = 127;

struct Workload {
  std::string command;
  int rounds = kRounds;
  int status = 0;
  const char* peer = nullptr;  // The variable that holds its path.
  std::string proof{};         // What a peer prints once it has done all the work.
  bool prints_summary = true;  // If not, it is a peer that does as many hops as A.
};

std::string small_jobs(int count) {
  std::string yaml =
      fmt::format("fabric: {{servers: {}}}\nswitch: {{buffer: 1GiB}}\njobs:\n", 2 * count);
  for (int job = 0; job < count; ++job) yaml += "- {servers: 2, size: 64KiB}\n";
  return yaml;
}

// The messages all wait when their receives come, which take any sender and the tags in reverse.
std::string open_receives(int count) {
  std::string sender = "rank 0 {\n";
  std::string receiver = "rank 1 {\nwait: calc 1000000000\n";
  for (int tag = 0; tag < count; ++tag) {
    sender += fmt::format("s{0}: send 8b to 1 tag {0}\n", tag);
    receiver +=
        fmt::format("r{0}: recv 8b from -1 tag {1}\nr{0} requires wait\n", tag, count - 1 - tag);
  }
  return fmt::format("num_ranks 2\n{}}}\n{}}}\n", sender, receiver);
}

// The workloads that are compared with release 0.1.0, by name. They spell out what either release's
// defaults may change, and only the profile of that release's servers has no name there.
struct SideBySide {
  std::string network;
  std::string yaml;
};

std::map<std::string, SideBySide> side_by_side() {
  const auto ring = [](const std::string& fabric, const std::string& job, int channels) {
    return fmt::format(
        "fabric: {{{}}}\njobs: [{{{}, algorithm: ring, protocol: simple}}]\n"
        "nccl: {{channels: {}, buffer: 4MiB, launch_latency: 8.4us, slice_latency: 2.4us}}\n",
        fabric, job, channels);
  };
  const auto tor = [&](const std::string& more) {
    return ring("wiring: tor, servers: 32, oversubscription: 2",
                "group: same-rank, size: 32MiB, rank_order: shuffled", 2) +
           more;
  };
  const auto domain = [](int servers) {
    return fmt::format(
        "servers: {0}, gpus_per_server: 4, scale_up: {{servers: {0}, rate: 367GB/s, latency: 1us}}",
        servers);
  };
  return {{"tor ring", {"roce", tor("")}},
          {"rail ring", {"roce", ring("servers: 32", "group: same-rank, size: 256MiB", 2)}},
          {"infiniband ring", {"infiniband", tor("routing: adaptive\n")}},
          {"dcqcn ring", {"roce", tor("transport: {congestion_control: dcqcn}\n")}},
          {"domain of 72", {"roce", ring(domain(18), "size: 4GiB", 16)}},
          {"domain of 576", {"roce", ring(domain(144), "size: 1GiB", 2)}},
          {"ring of 512", {"roce", ring("servers: 64", "size: 4MiB", 2)}}};
}

void write_inputs(const Scratch& folder) {
  for (const auto& [name, work] : side_by_side()) {
    folder.write(name + ".yaml", fmt::format("profile: [{}, ideal]\n{}", work.network, work.yaml));
    folder.write(name + " then.yaml", fmt::format("profile: {}\n{}", work.network, work.yaml));
  }
  folder.write("a.yaml", permutation_scenario(32, kFlowSize));
  folder.write("a-tenth.yaml", permutation_scenario(32, kFlowSize / 10));
  folder.write("a-small.yaml", permutation_scenario(32, 1_MiB));
  folder.write("b.yaml", permutation_scenario(16, kFlowSize));
  // These spell out what the defaults may change, so that their work stays the same.
  folder.write("rails.yaml",
               "profile: ideal\nfabric: {servers: 32}\njobs: [{group: same-rank, size: 256MiB, "
               "algorithm: ring}]");
  folder.write("stall.yaml", example("stall-2to1.yaml") + "profile: ideal\n");
  for (const int count : {200, 2000}) {
    folder.write(fmt::format("jobs-{}.yaml", count), small_jobs(count));
  }
  for (const int count : {20'000, 200'000}) {
    folder.write(fmt::format("any-{}.goal", count), open_receives(count));
  }
  folder.write("trace.yaml", "fabric: {servers: 2, gpus_per_server: 1}\njobs: [{}]");
  folder.write("flows.yaml",
               "fabric: {servers: 32}\n"
               "jobs: [{pattern: poisson, size: 16KiB, load: 30%, duration: 2ms}]");
  // Nearly all flows of a random permutation cross the top tier.
  const auto with_permutation = [](const std::string& scenario, const char* size) {
    return fmt::format("{}\njobs: [{{pattern: permutation, size: {}}}]",
                       scenario.substr(0, scenario.find("\njobs:")), size);
  };
  folder.write("hall.yaml", with_permutation(example("dual-plane.yaml"), "4MiB"));
  folder.write("24k.yaml", with_permutation(example("three-tier-24k.yaml"), "4MiB"));
  folder.write("131k.yaml",
               with_permutation("fabric: {servers: 16384, leaf_downlinks: 64, leaves_per_pod: 64, "
                                "super_spines: 1024, switch_ports: 128}",
                                "1MiB"));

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

std::map<std::string, Workload> all_workloads() {
  const auto run = [](const std::string& arguments) {
    return "fabricsim run -o out.h5 --json " + arguments;
  };
  const auto on_ranks = [](int ranks, const std::string& command) {
    return fmt::format(FABRICSIM_SOURCE_DIR "/tests/tools/mpirun -n {} {}", ranks, command);
  };
  const auto set_up = [&](const std::string& file) {
    return Workload{.command = run(file + " --set time_limit=1ps"), .rounds = 1, .status = 3};
  };
  const auto counted = [&](const std::string& arguments) {
    return Workload{
        "valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=counts " + run(arguments),
        1};
  };
  const auto yardstick = [](int spines) {
    return Workload{.command = fmt::format("windows 32 32 {} 4096 1", spines),
                    .peer = "YARDSTICK",
                    .proof = fmt::format("data_hops {} ", kPermutationHops),
                    .prints_summary = false};
  };
  const std::string dcqcn = " --set transport.congestion_control=dcqcn";
  const std::string spray = " --set routing=spray";
  const std::string steps = "stall.yaml --set jobs.0.algorithm=ring --set jobs.0.steps=";
  // With jitter, no step is reused.
  const std::string unequal_steps =
      "stall.yaml --set jobs.0.algorithm=ring --set jobs.0.jitter=1us --set jobs.0.steps=";
  std::map<std::string, Workload> workloads{
      {"a", {run("a.yaml")}},
      {"a on two threads", {run("a.yaml --threads 2")}},
      {"a with dcqcn", {run("a.yaml" + dcqcn)}},
      {"a with spraying", {run("a.yaml" + spray)}},
      {"a in the yardstick", yardstick(32)},
      {"a in htsim",
       {.command = "-topo a.topo -tm a.cm -nodes 1024 -linkspeed 400000 -end 100000 -mtu 4096 "
                   "-strat ecmp_host -paths 1 -queue_type lossless_input -q 100000 -o log.dat "
                   "-seed 1 | grep -c ' finished at '",
        .rounds = 1,
        .peer = "HTSIM",
        .proof = "1024\n",
        .prints_summary = false}},
      {"batches",
       {.command = "batches 8 32 16 16384 7168",
        .peer = "BATCHES",
        .proof = fmt::format("data_hops {} ", kPermutationHops),
        .prints_summary = false}},
      {"24k on two ranks", {on_ranks(2, run("24k.yaml")), 1}},
      {"131k on four ranks", {on_ranks(4, run("131k.yaml")), 1}},
      {"b", {run("b.yaml")}},
      {"b on two threads", {run("b.yaml --threads 2")}},
      {"b in the yardstick", yardstick(16)},
      {"rails", {run("rails.yaml")}},
      {"one step", {run(steps + "1")}},
      {"1000 steps", {"timeout 20 " + run(steps + "1000"), 1}},
      {"hall", {run("hall.yaml")}},
      {"hall set-up", set_up("hall.yaml")},
      {"24k", {run("24k.yaml"), 1}},
      {"24k set-up", set_up("24k.yaml")},
      {"131k", {run("131k.yaml"), 1}},
      {"a tenth of a", {run("a-tenth.yaml")}},
      {"unequal steps", {run(unequal_steps + "10")}},
      {"a tenth of the steps", {run(unequal_steps + "1")}},
      {"flows", {run("flows.yaml")}},
      {"a tenth of the flows", {run("flows.yaml --set jobs.0.duration=200us")}},
      {"jobs", {run("jobs-2000.yaml")}},
      {"a tenth of the jobs", {run("jobs-200.yaml")}},
      {"receives", {run("trace.yaml --set jobs.0.file=any-200000.goal")}},
      {"a tenth of the receives", {run("trace.yaml --set jobs.0.file=any-20000.goal")}},
      {"count a", counted("a-small.yaml")},
      {"count dcqcn", counted("a-small.yaml" + dcqcn)},
      {"count spraying", counted("a-small.yaml" + spray)},
      {"count rails", counted("rails.yaml --set jobs.0.size=8MiB")},
      {"count stall", counted(steps + "1")},
      {"count small messages",
       counted(steps + "5 --set 'jobs.0={size: 64KiB, algorithm: ring, protocol: ll}'")},
      {"count all-to-all",
       counted(steps + "1 --set 'jobs.0={size: 1MiB, collective: alltoall, group: all}'")},
  };
  for (const std::string name :
       {"a", "b", "count stall", "count small messages", "count all-to-all"}) {
    Workload& twin = workloads[name + " without causes"] = workloads.at(name);
    twin.command += " --set record_causes=false";
  }
  for (const std::string name : {"a", "b", "a with dcqcn", "a with spraying", "rails", "hall"}) {
    workloads[name + " by reference"] = {workloads.at(name).command + " --engine reference", 1};
  }
  for (const auto& [name, work] : side_by_side()) {
    const std::string cold = name == "dcqcn ring" ? " --set jobs.0.warmup=0" : "";
    workloads[name] = {run(fmt::format("'{}.yaml'{}", name, cold))};
    workloads[name + " on two threads"] = {workloads[name].command + " --threads 2"};
    workloads[name + " in 0.1.0"] = {
        .command = fmt::format("run -o then.h5 --json '{} then.yaml'", name),
        .peer = "FIRST_RELEASE"};
  }
  return workloads;
}

void read_summary(const nlohmann::json& summary, Measurement& measurement) {
  measurement.hops = summary["steps_reused"] > 0 ? 0 : summary["data_packet_hops"].get<double>();
  measurement.digest = summary["digest"];
}

Measurement run_once(const std::string& name, const Workload& workload, const Scratch& folder) {
  std::string command = workload.command;
  if (workload.peer != nullptr) {
    if (std::getenv(workload.peer) == nullptr) {
      return {.skipped = fmt::format("{} is not set", workload.peer)};
    }
    command = fmt::format("\"${}\" {}", workload.peer, command);
  }
  const bool is_counted = command.starts_with("valgrind");
  const auto start = std::chrono::steady_clock::now();
  const Finished run = folder.shell(command);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  Measurement measurement{.timed_out = run.status == kTimedOut,
                          .cpu_seconds = run.cpu_seconds,
                          .wall_seconds = wall.count(),
                          .peak_mib = run.peak_mib};
  if (measurement.timed_out) return measurement;
  if (run.status == kNotFound && workload.peer == nullptr) {
    return {.skipped = is_counted ? "valgrind is not installed" : "mpirun is not installed"};
  }
  if (run.status != workload.status || run.out.find(workload.proof) == std::string::npos) {
    throw std::runtime_error{fmt::format("'{}' did not do its work: {}{}", name, run.out, run.err)};
  }
  if (workload.prints_summary) {
    read_summary(nlohmann::json::parse(run.out), measurement);
  } else {
    measurement.hops = kPermutationHops;
  }
  if (is_counted) {
    const std::string counts = folder.read("counts");
    const std::string_view label = "summary:";
    measurement.instructions = std::stod(counts.substr(counts.rfind(label) + label.size()));
  }
  return measurement;
}

}  // namespace

Measurements measure(const std::set<std::string>& names) {
  const Scratch folder;
  write_inputs(folder);
  const std::map<std::string, Workload> workloads = all_workloads();
  std::map<std::string, std::vector<Measurement>> samples;
  for (int round = 0; round < kRounds; ++round) {
    for (const std::string& name : names) {
      if (round >= workloads.at(name).rounds) continue;
      const Measurement& last =
          samples[name].emplace_back(run_once(name, workloads.at(name), folder));
      fmt::print(stderr, "round {}, {}: {:.2f} s\n", round + 1, name, last.wall_seconds);
    }
  }
  // Other work on the machine can only add time.
  Measurements best;
  for (const auto& [name, all] : samples) {
    best[name] = std::ranges::min(all, {}, &Measurement::wall_seconds);
  }
  return best;
}

}  // namespace fabricsim::testing
