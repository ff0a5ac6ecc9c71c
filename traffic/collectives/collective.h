// The collectives, and the ways in which NCCL can carry one out.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "sim/api/network.h"
#include "sim/base/units.h"

namespace fabricsim::traffic {

// A rank's place in a job, or in one of its groups.
using Rank = std::uint32_t;

// In a collective that has a root, that is the group's first rank.
enum class Collective : std::uint8_t {
  allreduce,
  allgather,
  reducescatter,
  alltoall,
  broadcast,
  sendrecv,  // Each rank sends to the next.
  reduce,
  gather,
  scatter,
  send,      // From the first rank to the second.
  dispatch,  // DeepEP takes each token to the ranks of its experts,
  combine,   // and brings back the sum of their outputs.
};
inline constexpr auto kCollectiveNames = std::to_array<std::string_view>(
    {"AllReduce", "AllGather", "ReduceScatter", "AllToAll", "Broadcast", "SendRecv", "Reduce",
     "Gather", "Scatter", "Send", "Dispatch", "Combine"});

// The collectives that a user's file can name. The rest are for programs alone.
inline constexpr std::span kPublicCollectiveNames =
    std::span{kCollectiveNames}.first<static_cast<std::size_t>(Collective::send)>();

struct Algorithm;  // See algorithm.h.

enum class Protocol : std::uint8_t { ll, ll128, simple };
inline constexpr auto kProtocolNames = std::to_array<std::string_view>({"LL", "LL128", "Simple"});

inline std::string_view name_of(Collective collective) {
  return kCollectiveNames[static_cast<std::size_t>(collective)];
}
inline std::string_view name_of(Protocol protocol) {
  return kProtocolNames[static_cast<std::size_t>(protocol)];
}

inline constexpr Bytes kLargestMessage = 1_MiB * 1024 * 1024;

struct Request {
  Collective collective = Collective::allreduce;
  // As nccl-tests counts it: the whole buffer. For DeepEP, one copy of each of a rank's tokens.
  Bytes size;
  // An all-to-all that answers another: if that one is skewed, the popular ranks now send the most.
  bool is_return = false;
  auto operator<=>(const Request&) const = default;
};

// Whether the buffer is made of one part for each rank.
inline bool has_parts(Collective collective) {
  using enum Collective;
  return collective == allgather || collective == reducescatter || collective == alltoall ||
         collective == gather || collective == scatter;
}

inline bool is_deepep(Collective collective) {
  return collective == Collective::dispatch || collective == Collective::combine;
}

// The ratio of busbw to algbw in nccl-tests.
inline double bus_factor(Collective collective, std::int64_t ranks) {
  const double others = static_cast<double>(ranks - 1) / static_cast<double>(ranks);
  if (collective == Collective::allreduce) return 2 * others;
  return has_parts(collective) ? others : 1;
}

// Returns what a protocol adds to `payload`: LL one flag word per word, and LL128 8 bytes per 120.
inline Bytes flags_for(Bytes payload, Protocol protocol) {
  if (protocol == Protocol::ll128) return Bytes{8 * divide_up(payload.count(), 120)};
  return protocol == Protocol::ll ? payload : Bytes{};
}

}  // namespace fabricsim::traffic
