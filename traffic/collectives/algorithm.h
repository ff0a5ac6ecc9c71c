// A collective algorithm, as the rest of the program sees it. Each is one header in algorithms/
// (docs/internals/extending.md).
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "traffic/collectives/channel.h"
#include "traffic/collectives/graphs.h"

namespace fabricsim::traffic {

struct Algorithm {
  // The value of a job's `algorithm` that chooses it. Empty if there is none.
  std::string_view key;
  std::string_view name;  // As results show it.
  std::unique_ptr<Channel> (*make_channel)(const ChannelSetup&);
  // Returns about how many links a channel has for each rank, so that a call which needs too many
  // is refused before they fill the memory.
  std::int64_t (*links_per_rank)(const ChannelSetup&) = [](const ChannelSetup&) -> std::int64_t {
    return 2;
  };
  // With the Simple protocol it cuts a buffer as NCCL's ring does: into 2 chunks of 2 slices, and
  // not into 8 slices.
  bool has_ring_chunks = false;
  bool has_only_simple = false;      // It has no other protocol.
  bool reduces_in_scale_up = false;  // It needs a scale-up switch that can reduce (NVLS).
  bool reduces_in_network = false;   // It needs network switches that can reduce (SHARP).
  bool is_point_to_point = false;    // It is only sends and receives between the ranks concerned.
  // Returns whether it can carry out a collective.
  bool (*serves)(Collective) = [](Collective collective) {
    return collective == Collective::allreduce;
  };
};

// Makes a channel of class T, whose constructor takes a ChannelSetup.
template <class T>
std::unique_ptr<Channel> make_channel_of(const ChannelSetup& setup) {
  return std::make_unique<T>(setup);
}

// Returns the algorithms that have a key.
std::span<const Algorithm* const> named_algorithms();

inline std::string_view name_of(const Algorithm* algorithm) { return algorithm->name; }

}  // namespace fabricsim::traffic
