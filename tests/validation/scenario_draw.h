// A small random scenario, within a RapidCheck property.
#pragma once

#include <fmt/format.h>

#include "tests/support/draws.h"
#include "tests/support/scenario_text.h"

namespace fabricsim::testing {

// Shrinks toward the first.
inline std::string any_of(const std::vector<std::string>& choices) {
  return choices[between(0, static_cast<int>(choices.size()) - 1)];
}

struct Draw {
  std::string yaml;
  Sets sets;
  int servers = between(2, 7);
  int gpus = between(1, 3);

  void set(const std::string& key, const std::vector<std::string>& choices) {
    sets.push_back(key + "=" + any_of(choices));
  }

  void draw_fabric() {
    const int uplinks = between(1, 4);
    yaml = fmt::format("seed: {}\nfabric: {{servers: {}, gpus_per_server: {}, rail_spines: true",
                       between(0, 1000), servers, gpus);
    yaml += fmt::format(", leaf_downlinks: {}, leaf_uplinks: {}}}\n", between(1, 5), uplinks);
    set("fabric.wiring", {"rail", "tor", "rail-only"});
    const bool rail_only = sets.back().ends_with("only");
    if (!rail_only && between(0, 2) == 2) {
      set("fabric", {"{leaves_per_pod: 2}", "{leaves_per_pod: 2, pod_oversubscription: 2}"});
    } else {
      set("fabric.spines", {std::to_string(between(1, uplinks))});
    }
    if (!rail_only) set("fabric.pxn", {"false", "true"});
    set("fabric.planes", {"1", "1", "2"});
    set("fabric.scale_up",
        {"{servers: 1}", "{servers: 2, latency: 30ns}", "{servers: 3, rate: 20GB/s}"});
    set("fabric.link",
        {"{rate: 400Gbps}", "{rate: 56Gbps, latency: 333ns}", "{latency: 7ns}", "{latency: 90us}"});
    set("fabric.uplink", {"{rate: 400Gbps}", "{rate: 100Gbps, latency: 1us}", "{latency: 20ns}"});
    set("routing", {"ecmp", "static"});
  }

  void draw_switch() {
    set("profile", {"roce", "htsim"});
    set("switch.pfc", {"{alpha: 0.125}", "{alpha: 0.0002}", "{xoff: 9kB, xon: 5kB}",
                       "{xoff: 1B, xon: 1B}", "{xoff: 50kB, response_time: 400ns}"});
    set("switch.latency", {"0ns", "600ns"});
    set("switch.release", {"end", "start"});
    set("switch.ack_class", {"data", "priority"});
    set("switch.buffer", {"2GiB"});
    set("transport.mtu", {"4096", "1000"});
    set("transport.queue_pairs", {"1", "1", "3"});
    set("nccl.split", {"false", "true"});
    set("transport.ack_every", {"64", "1", "3"});
    set("series_cells", {"5000", "1"});
  }

  void draw_traffic() {
    const int nics = servers * gpus;
    const int flows = between(0, 8);
    for (int flow = 0; flow < flows; ++flow) {
      const int destination = between(0, 1) * between(0, nics - 1);
      const int source = (destination + between(1, nics - 1)) % nics;
      const int size = between(1, 300'000);
      sets.push_back(fmt::format("flows.{}={{src: {}, dst: {}, size: {}B, start: {}ns}}", flow,
                                 source, destination, size, 500 * between(0, 3)));
    }
    for (int job = 0, jobs = between(flows == 0 ? 1 : 0, 2); job < jobs; ++job) {
      const std::string at = fmt::format("jobs.{}", job);
      set(at + ".size", {fmt::format("{}B", between(1, 200'000))});
      set(at + ".group", {"all", "same-rank"});
      set(at + ".rank_order", {"topology", "shuffled"});
      set(at, {"{steps: 1}", "{steps: 2, compute: 10ms, jitter: 3us}",
               "{steps: 2, barrier_latency: 101ns}"});
      if (job == 0) {
        set(at, {"{servers: all}",
                 fmt::format("{{servers: {}, placement: random}}", between(1, servers))});
      }
    }
    set("nccl", {"{buffer: 4MiB}", "{buffer: 16KiB, slice_latency: 0ns, launch_latency: 0ns}",
                 "{channels: 3}"});
  }

  Draw() {
    draw_fabric();
    draw_switch();
    draw_traffic();
  }

  [[nodiscard]] scenarios::Outcome run(sim::Engine engine = sim::Engine::windows) const {
    RC_LOG() << to_yaml(document(yaml, sets));
    return testing::run(yaml, sets, engine);
  }
};

inline void assert_executors_agree(const Draw& draw, const sim::Results& fast) {
  const sim::Results plain = draw.run(sim::Engine::reference).results;
  RC_ASSERT(digest(fast) == digest(plain));
  RC_ASSERT(fast.failure == plain.failure);
  RC_ASSERT(fast.series.paused_ps == plain.series.paused_ps);
  RC_ASSERT(fast.series.queue_bytes == plain.series.queue_bytes);
}

}  // namespace fabricsim::testing
