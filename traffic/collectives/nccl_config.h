// The GPUs and hosts on which NCCL runs, and its settings: the keys under `nccl`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "traffic/collectives/collective.h"

namespace fabricsim::traffic {

// NCCL has tables for each of these, by which it chooses channels, algorithm and protocol.
enum class Architecture : std::uint8_t { ampere, hopper, blackwell };
enum class Cpu : std::uint8_t { intel, amd, arm };

struct Latencies {
  Time launch;  // From the call until its channels run.
  Time slice;   // From a slice's arrival until the GPU sends it on.
  Time proxy;   // From then until the NIC has it.
  // For how long a thread block is held after each slice that it has written for a NIC. It must
  // make its stores visible to the whole system before it tells the CPU's proxy thread.
  Time post;
};

struct NcclConfig {
  std::optional<Architecture> architecture;  // Unset: no real GPU, with two channels for each NIC.
  Cpu cpu = Cpu::intel;
  std::optional<std::int64_t> nvlinks;   // Per GPU. Unset: as many as give the scale-up rate.
  std::optional<std::int64_t> channels;  // Per group.
  Bytes buffer;                          // Per connection, for the Simple protocol.
  std::optional<Bytes> nvls_chunk;       // The longest slice under NVLS. Unset: NCCL's choice.
  std::array<Latencies, kProtocolNames.size()> latencies;

  // How fast one channel's thread block works. Unset: no limit. thread_block.h says which applies.
  std::optional<Rate> channel_rate;
  std::optional<Rate> ll_channel_rate;
  std::optional<Rate> forward_rate;
  std::optional<Rate> nvls_rate;
  std::optional<Rate> nvls_head_rate;
  Time nvls_latency;  // What each head adds to a slice that is copied for NVLS.

  bool cross_nic = false;  // See Graphs::crosses_nics.
  bool collnet = false;    // Whether `algorithm: auto` may reduce in the network's switches.

  [[nodiscard]] const Latencies& latencies_of(Protocol protocol) const {
    return latencies[static_cast<std::size_t>(protocol)];
  }
};

}  // namespace fabricsim::traffic
