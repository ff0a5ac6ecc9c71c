// The keys under `nccl`. The server profiles give most of them their values.
#include <string_view>

#include "scenarios/schema/keys.h"

namespace fabricsim::scenarios {
namespace {

using traffic::NcclConfig;
using Table = KeyTable<NetworkSpec>;
constexpr auto kNccl = &NetworkSpec::nccl;

void add_settings(Table& keys) {
  using traffic::Architecture;
  using traffic::Cpu;
  keys.add("nccl.architecture", kUnset,
           one_of<Architecture>({{"ampere", Architecture::ampere},
                                 {"hopper", Architecture::hopper},
                                 {"blackwell", Architecture::blackwell}}),
           "The GPUs' generation, whose tables NCCL uses to choose channels, algorithm and "
           "protocol. If the profile gives none, a group has two channels per NIC.",
           kNccl, &NcclConfig::architecture)
      .add("nccl.cpu", "intel",
           one_of<Cpu>({{"intel", Cpu::intel}, {"amd", Cpu::amd}, {"arm", Cpu::arm}}),
           "The hosts' CPUs, which also bear on NCCL's choices.", kNccl, &NcclConfig::cpu)
      .add("nccl.nvlinks", kUnset, integer(1, 1024),
           "The NVLinks that NCCL finds on a GPU. Default: as many as give `fabric.scale_up.rate`.",
           kNccl, &NcclConfig::nvlinks)
      .add("nccl.channels", kUnset, integer(1, 1024),
           "Parallel rings or trees per group (NCCL_MIN_NCHANNELS and NCCL_MAX_NCHANNELS). "
           "Default: NCCL's choice.",
           kNccl, &NcclConfig::channels)
      .add("nccl.buffer", "4MiB", size(4_KiB, 1024_MiB),
           "A connection's window under the Simple protocol (NCCL_BUFFSIZE).", kNccl,
           &NcclConfig::buffer)
      .add("nccl.nvls_chunk", kUnset, size(16_KiB, 128_MiB),
           "The longest slice under NVLS (NCCL_NVLS_CHUNKSIZE and NCCL_NVLSTREE_MAX_CHUNKSIZE). "
           "Default: NCCL's choice.",
           kNccl, &NcclConfig::nvls_chunk)
      .add("nccl.split", "false", flag(),
           "A connection's queue pairs share each slice, and do not take slices in turn "
           "(NCCL_IB_SPLIT_DATA_ON_QPS).",
           &NetworkSpec::plan, &topology::PlanOptions::split)
      .add("nccl.cross_nic", "false", flag(),
           "Where NVLink limits a ring, it leaves a server by another NIC than it entered "
           "(NCCL_CROSS_NIC=2).",
           kNccl, &NcclConfig::cross_nic)
      .add("nccl.collnet", "false", flag(),
           "`algorithm: auto` may choose SHARP (NCCL_COLLNET_ENABLE).", kNccl,
           &NcclConfig::collnet);
}

void add_rates(Table& keys) {
  keys.add("nccl.channel_rate", kUnset, rate(),
           "What one channel's thread block copies. If the profile gives none, there is no limit.",
           kNccl, &NcclConfig::channel_rate)
      .add("nccl.forward_rate", kUnset, rate(),
           "A tighter limit, for a thread block that receives a slice and sends it on under the "
           "Simple protocol.",
           kNccl, &NcclConfig::forward_rate)
      .add("nccl.nvls_rate", kUnset, rate(),
           "A tighter limit, for the threads that copy a GPU's data to and from the buffers of "
           "NVLS.",
           kNccl, &NcclConfig::nvls_rate)
      .add("nccl.nvls_head_rate", kUnset, rate(),
           "A tighter limit, for the few threads with which a head of NVLS reads sums from the "
           "scale-up switch, or writes results to it.",
           kNccl, &NcclConfig::nvls_head_rate)
      .add("nccl.ll.channel_rate", kUnset, rate(), "`nccl.channel_rate` for the LL protocol.",
           kNccl, &NcclConfig::ll_channel_rate);
}

void add_latencies(Table& keys) {
  using traffic::Latencies;
  using traffic::Protocol;
  using enum Protocol;
  const auto add = [&](std::string_view path, std::string_view fallback, std::string_view help,
                       Protocol protocol, Time Latencies::* field) {
    keys.add_with(path, fallback, delay(), help, [=](NetworkSpec& network, Time value) {
      network.nccl.latencies[static_cast<std::size_t>(protocol)].*field = value;
    });
  };
  add("nccl.launch_latency", "8.4us",
      "From a call until its channels run. The default is NCCL's figure for the Simple protocol.",
      simple, &Latencies::launch);
  add("nccl.slice_latency", "2.4us", "From a slice's arrival until the GPU sends it on.", simple,
      &Latencies::slice);
  add("nccl.proxy_latency", "0us",
      "What a slice waits more before a NIC has it: the CPU's proxy thread and PCIe.", simple,
      &Latencies::proxy);
  add("nccl.post_time", "0us",
      "For how long a thread block can do nothing else after each slice that it has written for a "
      "NIC.",
      simple, &Latencies::post);
  add("nccl.ll128.launch_latency", "14us", "`nccl.launch_latency` for the LL128 protocol.", ll128,
      &Latencies::launch);
  add("nccl.ll128.slice_latency", "0.9us", "`nccl.slice_latency` for the LL128 protocol.", ll128,
      &Latencies::slice);
  add("nccl.ll128.proxy_latency", "0us", "`nccl.proxy_latency` for the LL128 protocol.", ll128,
      &Latencies::proxy);
  add("nccl.ll128.post_time", "0us", "`nccl.post_time` for the LL128 protocol.", ll128,
      &Latencies::post);
  add("nccl.ll.launch_latency", "6.6us", "`nccl.launch_latency` for the LL protocol.", ll,
      &Latencies::launch);
  add("nccl.ll.slice_latency", "0us", "`nccl.slice_latency` for the LL protocol.", ll,
      &Latencies::slice);
  add("nccl.ll.proxy_latency", "0us", "`nccl.proxy_latency` for the LL protocol.", ll,
      &Latencies::proxy);
  add("nccl.ll.post_time", "0us", "`nccl.post_time` for the LL protocol.", ll, &Latencies::post);
}

}  // namespace

void add_nccl_keys(Table& keys) {
  add_settings(keys);
  add_rates(keys);
  keys.add("nccl.nvls_latency", "0us", delay(),
           "What a copy to or from the buffers of NVLS takes for each head, beside its bytes.",
           kNccl, &NcclConfig::nvls_latency);
  add_latencies(keys);
}

}  // namespace fabricsim::scenarios
